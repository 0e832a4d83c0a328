//===- Problem.h - What a kernel computes -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A problem is a box of loops, the strided operands that they walk, and the
// scalar values of a linalg body that tie those together. Packing, blocking and
// fusion all turn problems into smaller problems.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_PROBLEM_H
#define EINC_LIB_CODEGEN_PROBLEM_PROBLEM_H

#include "Support/Extent.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ein::codegen {

/// A cache line, and the alignment of the buffers that kernels lay out.
constexpr int64_t kLineBytes = 64;

/// Axes keep their numbers for life: one that is merged away gets extent 1.
using Axis = unsigned;
using Axes = SmallVector<Axis>;
/// Every problem's first axis has extent 1, and stands for no axis.
constexpr Axis kNoAxis = 0;

/// These convert between a loop's position in the IR and its axis.
inline Axis getAxis(int64_t loop) { return static_cast<Axis>(loop + 1); }
inline int64_t getLoop(Axis axis) { return static_cast<int64_t>(axis) - 1; }

/// A planned number for each axis.
using Sizes = SmallVector<int64_t>;
/// An index on some axes, and 0 on the others.
using Position = SmallVector<std::pair<Axis, Extent>>;

/// Pairs of an axis and the inner one that it has joined.
using Merges = SmallVector<std::pair<Axis, Axis>>;

struct Box {
  Shape starts, sizes;

  static Box getWhole(const Shape &extents);
};

struct Operand {
  /// The value of the body that a read gives, or that a write stores.
  Value scalar;
  /// A memref of the host, or a pointer within the kernel. Without a buffer,
  /// the scalar is the element's own offset, as for `linalg.index`.
  Value buffer;
  Extent offset;
  Shape strides;
  /// Whether the elements are expected in the core's own caches.
  bool isCached = false;
  /// Whether the buffer is a constant, and so is aligned to a cache line.
  bool isConstant = false;
  /// After each `width` indices of one axis, the operand skips `gap` elements.
  /// Only one entry of a position may leave a panel.
  struct {
    Axis axis = kNoAxis;
    int64_t width = 0, gap = 0;
  } panels = {};

  Type getElementType() const { return scalar.getType(); }
  int64_t getElementBytes() const;
  bool isScratch() const {
    return buffer && !isa<BaseMemRefType>(buffer.getType());
  }
  bool dependsOn(Axis axis) const { return !strides[axis].is(0); }
  bool hasPanels(Axis axis) const {
    return panels.width && axis == panels.axis;
  }
  Extent getOffset(const Position &position) const;
  /// Adds `stride` times an index that is linear in the loops to the address.
  void addIndex(AffineExpr index, Extent stride);
  /// Lays out some axes, outermost first, without gaps between pieces of
  /// `pitch` elements. Returns how many elements they span.
  Extent layOut(ArrayRef<Axis> order, const Shape &extents, int64_t pitch = 1);
  /// The estimated distance in bytes between neighbours on an axis.
  int64_t getPitch(Axis axis) const;
  /// The bytes that a box of these sizes touches.
  double getFootprint(const Sizes &sizes) const;
  /// The axes that it depends on, from the longest stride to the shortest.
  Axes getOrder() const;
  /// The same, if they provably walk the buffer without gap or repetition.
  std::optional<Axes> getDenseOrder(const Shape &extents) const;
};

/// One side of a product that is summed.
struct Factor {
  Value value;
  SmallVector<Operand, 1> reads;

  bool dependsOn(Axis axis) const;
};

struct Sum {
  vector::CombiningKind kind;
  /// The identity of the real part and of any imaginary part.
  TypedAttr identity;
  /// One value, or two that are multiplied.
  SmallVector<Factor, 2> factors;
  /// The values that stand for the finished sum.
  SmallVector<Value, 1> totals;

  Type getType() const { return totals.front().getType(); }
};

/// A buffer that the body indexes by itself, with `memref.load`.
struct Table {
  Value buffer;
  Extent offset;
  Shape strides;
};

/// Without a sum, a problem is a map. With one, `reads` and `writes` make up
/// the epilogue, which runs once for each finished sum.
struct Problem {
  Shape extents;
  SmallVector<bool> isSummed;
  SmallVector<Operand, 2> reads;
  SmallVector<Operand, 1> writes;
  std::optional<Sum> sum;
  llvm::SmallDenseMap<Value, Table, 1> tables;

  ExtentPool &getPool() const { return extents[kNoAxis].getPool(); }
  /// The axes that may have an extent other than 1.
  Axes getAxes() const;
  Axes getParallelAxes() const;
  Axes getSummedAxes() const;
  Shape getExtents(ArrayRef<Axis> axes) const;
  /// The likely extents, each at least 1.
  Sizes getEstimates() const;
  SmallVector<Operand *> getOperands();
  SmallVector<const Operand *> getOperands() const;
  /// All that it reads or writes, tables included. Some may be null.
  SmallVector<Value> getBuffers() const;
  /// Orders loops, outermost first, so that heavy operands are walked in order.
  Axes orderLoops(Axes axes) const;
  /// How many lanes of the widest element fit in a vector.
  int64_t getMaxLanes(int64_t vectorBytes) const;
  /// Whether the epilogue only stores the sum.
  bool storesPlainSum() const;

  Problem slice(const Box &box) const;
  /// The map that computes a factor into a buffer.
  Problem getPacking(const Factor &factor, const Operand &packed) const;
  /// The map that finishes the sums in a buffer.
  Problem getEpilogue(const Operand &totals) const;
  /// Makes the sums go to a buffer as they are.
  void dropEpilogue(const Operand &totals);

  /// Rewrites the extents, offsets and strides by the facts that the pool
  /// holds.
  void simplify();

  Axis addAxis(Extent extent, bool summed);
  /// Splits an axis into factors, outermost first.
  Axes splitAxis(Axis axis, ArrayRef<Extent> factors);
  /// Splits each axis into the next `groups[i]` factors. Returns their axes.
  Axes refine(ArrayRef<Axis> axes, ArrayRef<unsigned> groups,
              ArrayRef<Extent> factors);
  bool canMerge(Axis outer, Axis inner) const;
  void merge(Axis outer, Axis inner);
  /// Merges all neighbours that every operand walks as one axis. Axes in `kept`
  /// may grow but stay, and those in `fixed` do neither.
  Merges mergeAxes(ArrayRef<Axis> kept = {}, ArrayRef<Axis> fixed = {});
};

/// The type of a real element, or of either part of a complex one.
Type getPartType(Type element);
inline int64_t getNumParts(Type element) {
  return isa<ComplexType>(element) ? 2 : 1;
}

/// The extent that a sum of products of symbols stands for, if symbol `i` is
/// the pool's atom `i`.
Extent evaluateSymbols(AffineExpr expression, ExtentPool &pool);

/// The product of the sizes of some axes.
double getVolume(const Sizes &sizes, ArrayRef<Axis> axes);

/// The number of pieces of some sizes, along some axes.
double countPieces(const Sizes &extents, const Sizes &sizes,
                   ArrayRef<Axis> axes);

inline Extent roundUp(Extent value, ExtentOrInt multiple) {
  return ceilDiv(value, multiple) * multiple;
}

inline int64_t ceilDiv(int64_t value, int64_t divisor) {
  return llvm::divideCeilSigned(value, divisor);
}

inline int64_t roundUp(int64_t value, int64_t multiple) {
  return ceilDiv(value, multiple) * multiple;
}

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_PROBLEM_H
