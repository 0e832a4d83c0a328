//===- Contraction.h - An einsum on strided memory --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_CONTRACTION_H
#define EINC_ALGEBRA_CONTRACTION_H

#include "Algebra/ContractionPath.h"
#include "Support/Semiring.h"

namespace mlir::ein {

/// An operand or the result of a contraction.
struct StridedTensor {
  struct StridedAxis {
    Label label;
    /// The distance between neighbours, in elements. It may be 0 or negative.
    int64_t stride;
  };

  Element element = Element::F32;
  /// No label repeats, since a diagonal is one axis with the sum of its
  /// strides.
  std::vector<StridedAxis> axes;

  Labels getLabels() const;
  std::optional<int64_t> findStride(Label label) const;
  /// Sorts the axes from the longest stride to the shortest.
  void sortAxes();
  /// Lays the axes out in their order without gaps. Returns the number of
  /// elements, or nothing if their bytes are beyond `int64_t`.
  std::optional<int64_t> layOutDensely(ArrayRef<int64_t> extents);
  bool isDense(ArrayRef<int64_t> extents) const;
  /// The offsets of the lowest and the highest element, from the first.
  std::pair<int64_t, int64_t> getSpan(ArrayRef<int64_t> extents) const;
};

/// Returns the type of an einsum's intermediates, which is `f32` for 16-bit
/// floats.
inline Element getIntermediateElement(Element element) {
  return element == Element::F16 || element == Element::BF16 ? Element::F32
                                                             : element;
}

/// What is stored, if `sum` is the einsum's value and `old` is the result's. In
/// a semiring other than `PlusTimes` there are no factors: `AlphaBeta` adds
/// `sum` to `old` by that semiring's addition, and `Alpha` does not occur.
enum class Scaling : uint8_t {
  /// `sum`
  None,
  /// `alpha * sum`
  Alpha,
  /// `alpha * sum + beta * old`
  AlphaBeta,
};

/// All that the prebuilt kernels or the compiler need to know about an einsum,
/// apart from the addresses of its tensors. Equal descriptions share their
/// code.
struct Contraction {
  /// The type of the arithmetic. Operands of other types are converted to it.
  Element element = Element::F32;
  /// The extent of each label, which are numbered from 0. Each is at least 2.
  Sizes extents;
  std::vector<StridedTensor> operands;
  /// Each of its labels is also an operand's, if only with a stride of 0.
  StridedTensor result;
  /// The path is empty if there is only one operand.
  ContractionOrder order;
  Scaling scaling = Scaling::None;
  /// The limit that the slices were chosen for.
  double maxElements = INFINITY;
  Semiring semiring = Semiring::PlusTimes;

  /// Sorts each tensor's axes by their strides, and numbers the labels in the
  /// order in which they then appear. So neither the letters of an equation nor
  /// the order of an array's axes tells contractions apart. `known` gives the
  /// labels' extents, if they are not this contraction's own. Labels of extent
  /// 1 are dropped.
  void canonicalize(ArrayRef<int64_t> known = {});

  Network getNetwork() const;
};

} // namespace mlir::ein

#endif // EINC_ALGEBRA_CONTRACTION_H
