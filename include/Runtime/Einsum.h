//===- Einsum.h - Einsums on arrays in memory -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_EINSUM_H
#define EINC_RUNTIME_EINSUM_H

#include "Algebra/Contraction.h"
#include "Runtime/Settings.h"

#include <cmath>
#include <complex>
#include <memory>

namespace mlir::ein {

class Contractor;

/// A scalar that is exact whether the arithmetic is of integers or not.
struct Number {
  Number(int64_t integer)
      : integer(integer), value(static_cast<double>(integer)) {}
  Number(std::complex<double> value) : value(value) {}

  int64_t integer = 0;
  std::complex<double> value;
};

/// The bytes of `alpha` and then `beta`, in the element type of a kernel.
struct Scalars {
  alignas(std::complex<double>) char bytes[2 * sizeof(std::complex<double>)];
};

/// An einsum stores `alpha * sum + beta * old`.
struct ScaleFactors {
  Number alpha = 1, beta = 0;

  Scaling getScaling() const {
    return beta.value != 0.0    ? Scaling::AlphaBeta
           : alpha.value != 1.0 ? Scaling::Alpha
                                : Scaling::None;
  }
  /// The element must be one that kernels compute in.
  Scalars getScalars(Element element) const;
};

/// The type and the layout of an array, whose strides are in bytes and must be
/// multiples of its element's size.
struct ArrayLayout {
  Element element;
  ArrayRef<int64_t> shape, strides;
};

struct EinsumOptions {
  /// The type of the arithmetic.
  Element element = Element::F32;
  /// The order of a new result's axes, as in NumPy: 'C', 'F', 'A' or 'K'.
  char order = 'K';
  Scaling scaling = Scaling::None;
  unsigned threads = 1;
  /// The order of the steps in NumPy's format, or none to search for one.
  ArrayRef<std::vector<int64_t>> path = {};
  /// The labels to slice along that path, as the equation names them. If there
  /// are none, they are chosen to meet `maxElements`.
  ArrayRef<SlicedLabel> slices = {};
  /// The most elements of an intermediate.
  double maxElements = INFINITY;
  /// Any other semiring allows no scaling.
  Semiring semiring = Semiring::PlusTimes;
};

/// The semiring that a caller of `einsum` means by "max_plus", "min_plus" or
/// "log". Unlike a program's integers, an array's may be unsigned.
Result<Semiring> findUserSemiring(std::string_view name, Element element);

/// Returns the path and the slices in the options, and searches for whichever
/// they lack. The order is likely to be used for `runs` calls.
Result<ContractionOrder> chooseOrder(const Network &network,
                                     const EinsumOptions &options, double runs);

/// An einsum that is ready to run on any arrays of given layouts. Threads may
/// share it.
class Einsum {
public:
  /// The einsum for these arguments, which is remembered for later calls.
  /// Without `out`, it chooses the layout of a new result.
  static Result<std::shared_ptr<const Einsum>>
  get(std::string_view subscripts, ArrayRef<ArrayLayout> operands,
      const ArrayLayout *out, const EinsumOptions &options);
  /// Does the same for an equation that already has a label for each axis.
  static Result<std::shared_ptr<const Einsum>>
  get(const Equation &equation, ArrayRef<ArrayLayout> operands,
      const ArrayLayout *out, const EinsumOptions &options);

  /// Takes the address of each array's first element. The result may overlap
  /// the operands. The factors must have the scaling that the options gave.
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const ScaleFactors &factors, Interrupt interrupt) const;

  /// Whether a call takes so little time that it need not let other threads of
  /// an interpreter run.
  bool isBrief() const;

  /// The result's shape, and its strides in bytes.
  Sizes shape, strides;
  /// If the einsum only reorders its one operand's axes and takes diagonals,
  /// these strides in bytes make the result a view of that operand.
  std::optional<Sizes> viewStrides;
  /// What to tell the user if the memory limit is exceeded.
  std::optional<std::string> warning;

private:
  /// Plans an einsum that is not yet remembered, and remembers it under `key`.
  static Result<std::shared_ptr<const Einsum>>
  create(const std::string &key, Equation equation,
         ArrayRef<ArrayLayout> operands, const ArrayLayout *out,
         const EinsumOptions &options);

  MaybeError runThroughCopy(ArrayRef<const char *> operands, char *result,
                            const ScaleFactors &factors, CompilePolicy policy,
                            Interrupt interrupt) const;

  /// Null if the result has no elements.
  std::shared_ptr<Contractor> contractor;
  /// If a sum has no terms, the contractor reads only these bits of the
  /// semiring's zero.
  std::optional<int64_t> emptySum;
  /// The byte range of the result and then of each operand, relative to its
  /// first element, to detect overlap. It is empty if the result is a new
  /// array.
  std::vector<std::pair<int64_t, int64_t>> spans;
};

} // namespace mlir::ein

#endif // EINC_RUNTIME_EINSUM_H
