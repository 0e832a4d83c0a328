//===- KernelCatalog.h - The prebuilt kernels -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// When the project is built, the kernel generator compiles each kernel of this
// catalog for each instruction set. The runtime then cuts any contraction into
// calls of them. This file is all that the two sides share.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CATALOG_KERNELCATALOG_H
#define EINC_CATALOG_KERNELCATALOG_H

#include "Algebra/Contraction.h"
#include "Machine/Machine.h"

#include <array>

namespace mlir::ein::prebuilt {

/// Each kernel is a nest of this many loops, with dynamic extents and strides.
constexpr size_t kNumLoops = 4;

/// The tensors of a kernel, as indices of arrays.
enum Role : uint8_t { Lhs, Rhs, Out, kNumRoles };

/// The extents of a kernel's loops, each at least 1, and for each tensor its
/// strides along them, in elements.
struct Nest {
  std::array<int64_t, kNumLoops> extents;
  std::array<std::array<int64_t, kNumLoops>, kNumRoles> strides;
};

/// A scaled kernel stores `scalars[0] * sum + scalars[1] * old`, and ignores
/// the old value if `scalars[1]` is 0. Other kernels ignore the scalars. A
/// semiring other than `PlusTimes` has only scaled kernels, which use its own
/// addition and leave out both multiplications.
using KernelFunction = void(const void *lhs, const void *rhs, void *out,
                            const void *scalars, const Nest *nest);

/// How a kernel's loop moves through one of its tensors.
enum class Walk : uint8_t {
  /// The tensor does not depend on the loop.
  None,
  /// The nest gives the stride.
  Strided,
  /// The stride is 1.
  Unit,
};

/// One shape of kernel that computes sums.
struct Form {
  struct KernelLoop {
    std::array<Walk, kNumRoles> walks;
    /// The vectors of a register tile along this loop.
    int64_t tile = 1;

    bool isSummed() const { return walks[Out] == Walk::None; }
  };

  enum class Kind : uint8_t {
    /// Matrix products, with lanes along the columns.
    Matrix,
    /// Matrix products with lanes along the batch, or along the sum.
    MatrixAcrossBatch,
    MatrixOfDots,
    /// Any other form, in which no loaded vector serves two sums.
    Streaming,
  };

  const char *name;
  Kind kind;
  /// From the outermost to the innermost. The last one is summed.
  std::array<KernelLoop, kNumLoops> loops;
  /// The loop along which the vectors lie, or -1 for scalar code.
  int lanes;
  /// Whether the semirings other than `PlusTimes` have it. They lack the forms
  /// that gain least, which keeps the catalog small.
  bool servesAllSemirings = true;

  bool hasTwoFactors() const {
    return llvm::any_of(loops, [](const KernelLoop &loop) {
      return loop.walks[Rhs] != Walk::None;
    });
  }
};

/// The elements that forms compute in.
constexpr Element kComputedElements[] = {
    Element::I1,  Element::I32, Element::I64, Element::F32,
    Element::F64, Element::C64, Element::C128};

constexpr size_t kNumForms = 12;
using Forms = std::array<Form, kNumForms>;

/// The forms for real or complex elements, with tiles that fit the registers.
Forms getForms(bool isComplex, Registers registers);

/// The lanes in one vector of an element type. Complex elements take two
/// vectors, one of real parts and one of imaginary parts.
inline int64_t getLanes(Element element, Registers registers) {
  // A mask of 64 lanes would be slower than two of 32.
  constexpr int64_t kMaxLanes = 32;
  const ElementInfo &info = getInfo(element);
  return std::min(registers.bytes * (info.kind == 'c' ? 2 : 1) / info.bytes,
                  kMaxLanes);
}

/// Kernels that copy elements from `lhs` to `out`, in their last three loops.
enum class Copy : uint8_t {
  /// Both have the stride 1 along the last loop.
  Rows,
  /// `out` has the stride 1 along the last loop, and `lhs` along the one
  /// before. They are transposed in squares of the widest size, or of 4 by 4.
  Squares,
  SmallSquares,
  /// All strides are given, and elements move one at a time.
  Elements,
  /// `out` has the stride 1 along the last loop, whose indices `rhs` maps to
  /// offsets in `lhs`, as a table of `int64_t`.
  Gathered,
};
constexpr size_t kNumCopies = 5;

/// Copies move only bits, so they exist for one element of each size.
constexpr Element kCopiedElements[] = {Element::I8, Element::I16, Element::I32,
                                       Element::I64, Element::C128};

/// The side of the squares in which a copy transposes.
inline int64_t getSquareSide(Copy copy, Element element, Registers registers) {
  // Larger squares, or pairs of them for complex numbers, would not fit.
  int64_t most = copy == Copy::SmallSquares ? 4
                 : element == Element::C128 ? registers.count / 4
                                            : registers.count / 2;
  return std::min(getLanes(element, registers), most);
}

/// The portable update with which the forms multiply one of the computed
/// elements, or its parts, in a semiring that has kernels of two factors.
const Update &getUpdate(Element element, Semiring semiring);

/// Whether the catalog has a form for one of the computed elements in a
/// semiring. It has none for `Log`, which runs on those of `PlusTimes`.
bool hasKernel(const Form &form, Element element, Semiring semiring);

/// The dot products that the kernels for an instruction set also multiply with,
/// the fastest first. Those kernels read *words* of narrow elements, as the
/// accumulator's type. They alone use the extension that their update needs.
std::vector<const Update *> getDots(const Machine &machine);

/// Whether the dot products have a form.
inline bool servesDots(const Form &form) {
  return form.hasTwoFactors() && form.lanes >= 0;
}

/// A kernel that makes the words of a dot product. It walks its tensors as
/// `Copy::Rows` does, and extends each element from `stored` to `wanted`.
struct WordCopy {
  Element stored, wanted;
  /// The rows that it joins, which lie the first stride of `lhs` apart. Each
  /// element that it writes holds one of each row.
  int64_t rows;
};
/// Where nothing is extended, one element stands for all of its size.
constexpr WordCopy kWordCopies[] = {
    {Element::I8, Element::I16, 1},  {Element::U8, Element::I16, 1},
    {Element::I8, Element::I16, 2},  {Element::U8, Element::I16, 2},
    {Element::I16, Element::I16, 2}, {Element::I8, Element::I8, 4}};

/// The place of each kernel in the table of an instruction set. `number` is the
/// form's place among the forms. A conversion reads `lhs` and writes `out` with
/// the stride 1, along its last loop alone. So does the exponential of `f32` or
/// `f64`, which may work in place.
size_t getSumIndex(size_t number, const Form &form, Element element,
                   Semiring semiring, bool isScaled);
size_t getDotIndex(size_t number, const Update &dot, bool isScaled);
size_t getExponentialIndex(Element element);
size_t getWordCopyIndex(WordCopy copy);
size_t getCopyIndex(Copy copy, int64_t elementBytes);
size_t getConversionIndex(Element from, Element to);
size_t countKernels();

} // namespace mlir::ein::prebuilt

#endif // EINC_CATALOG_KERNELCATALOG_H
