//===- Problem.h - What a kernel computes -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A problem is a nest of loops, the strided operands that they walk, and the
// scalar values that tie those together. The scalars belong to the bodies of
// `linalg` ops until a kernel is formed, and to an `einrt.nest` afterwards.
// Packing and blocking turn a problem into smaller problems.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_PROBLEM_H
#define EINC_LIB_CODEGEN_PROBLEM_PROBLEM_H

#include "Machine/CacheLine.h"
#include "Machine/Update.h"
#include "Symbolic/Extent.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ein::codegen {

/// An axis is a loop of a problem. Its number never changes, so an axis that is
/// merged into another one remains, with extent 1.
using Axis = unsigned;
using Axes = SmallVector<Axis>;
/// Every problem's first axis has extent 1, and stands for no axis.
constexpr Axis kNoAxis = 0;

/// These convert between a loop's position in the IR and its axis.
inline Axis getAxis(int64_t loop) { return static_cast<Axis>(loop + 1); }
inline int64_t getLoop(Axis axis) { return static_cast<int64_t>(axis) - 1; }

/// Holds one number for each axis, such as the size of a cache block.
using AxisSizes = SmallVector<int64_t>;
/// A point in a nest, as pairs of an axis and an index. The indices of one axis
/// add up, and an axis that is not listed has index 0.
using Position = SmallVector<std::pair<Axis, Extent>>;

/// Each pair is an outer axis, and the inner axis into which it was merged.
using Merges = SmallVector<std::pair<Axis, Axis>>;

/// A box is a range of indices on each axis.
struct Box {
  Shape starts, sizes;

  static Box getWhole(const Shape &extents);
};

/// An operand is a strided read or write. Its offset and its stride on each
/// axis count elements.
struct Operand {
  /// The scalar that a read produces, or that a write stores.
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
  /// A packed operand may be cut into panels along one axis: after each `width`
  /// indices, it skips `gap` elements. If a position lists that axis several
  /// times, only one of the indices may lead into another panel.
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
  /// Gives some axes, listed outermost first, dense strides, of which the
  /// innermost is `stride`. Returns how many elements the axes span.
  Extent layOut(ArrayRef<Axis> order, const Shape &extents, int64_t stride = 1);
  /// The estimated distance in bytes between neighbours on an axis.
  int64_t getByteStride(Axis axis) const;
  /// The bytes that a box of these sizes touches.
  double getFootprint(const AxisSizes &sizes) const;
  /// The axes that the operand depends on, from the longest stride to the
  /// shortest.
  Axes getOrder() const;
  /// Returns those axes, outermost first, if they provably walk the buffer
  /// without gap or repetition.
  std::optional<Axes> getDenseOrder(const Shape &extents) const;
};

/// A factor is one of the values whose product is summed, together with the
/// reads from which it is computed.
struct Factor {
  Value value;
  SmallVector<Operand, 1> reads;

  bool dependsOn(Axis axis) const;
};

/// A sum is any reduction over the summed axes. `kind` tells how its terms are
/// combined, which may also be by a maximum, for example.
struct Sum {
  vector::CombiningKind kind;
  /// The value from which the sum starts. A complex sum uses it for both parts.
  TypedAttr identity;
  /// Each term is one factor, or the product of two.
  SmallVector<Factor, 2> factors;
  /// The scalars by which the epilogue refers to the finished sum.
  SmallVector<Value, 1> totals;
  /// The instruction that multiplies two factors and accumulates. It is null if
  /// there is one factor.
  const Update *update = nullptr;
  /// Whether the first factor is the update's second.
  bool swapsFactors = false;
  /// A sum may have two levels. The factors are then summed over the *inner*
  /// axes only, which gives this scalar.
  Value subtotal = {};
  /// In that case, the product of these two is summed over the other summed
  /// axes. They may use `subtotal`, and the inner axes are those on which none
  /// of their reads depends.
  SmallVector<Factor, 0> outerFactors = {};

  Type getType() const { return totals.front().getType(); }
};

/// A table is a buffer that is read at computed indices, as in a gather. It has
/// a stride for each of its own dimensions, not for each axis.
struct Table {
  Value buffer;
  Extent offset;
  Shape strides;
};

/// The one write of a running sum or a scatter. Later iterations may read or
/// overwrite its elements, so the problem's summed axes must run in order.
struct OrderedWrite {
  /// Each of these computed scalars moves the write by its stride.
  SmallVector<Value, 1> indices;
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
  std::optional<OrderedWrite> ordered;
  /// Each table is keyed by the result of the op that reads it: a `memref.load`
  /// in a `linalg` body, or an `einrt.gather` in a nest.
  llvm::SmallDenseMap<Value, Table, 1> tables;

  ExtentPool &getPool() const { return extents[kNoAxis].getPool(); }
  /// The axes that may have an extent other than 1.
  Axes getAxes() const;
  Axes getParallelAxes() const;
  Axes getSummedAxes() const;
  /// Whether an axis belongs to the inner level of a sum that has two.
  bool isInner(Axis axis) const;
  Axes getInnerAxes() const;
  Shape getExtents(ArrayRef<Axis> axes) const;
  /// The likely extents, each at least 1.
  AxisSizes getEstimates() const;
  SmallVector<Operand *> getOperands();
  SmallVector<const Operand *> getOperands() const;
  /// Returns the buffers of all operands and tables. The entry of an operand
  /// without a buffer is null.
  SmallVector<Value> getBuffers() const;
  /// Sorts axes, outermost first, so that the largest operands are walked in
  /// the order of their memory. Operands in scratch memory count last.
  Axes orderLoops(Axes axes) const;
  /// How many lanes of the widest element fit in a vector.
  int64_t getMaxLanes(int64_t vectorBytes) const;
  /// Whether the epilogue only stores the sum.
  bool storesPlainSum() const;

  /// Returns the part of the problem within a box, with indices that start at
  /// 0.
  Problem slice(const Box &box) const;
  /// Returns the map that packs a factor, by computing it into `packed`.
  Problem getPacking(const Factor &factor, const Operand &packed) const;
  /// Returns the map that applies the epilogue to the sums in `totals`.
  Problem getEpilogue(const Operand &totals) const;
  /// Removes the epilogue, so that the plain sums are stored in `totals`.
  void dropEpilogue(const Operand &totals);

  /// Rewrites the extents, offsets and strides by the facts that the pool
  /// holds.
  void simplify();

  Axis addAxis(Extent extent, bool summed);
  /// Splits an axis into several, whose extents are `factors`. Both those and
  /// the returned axes are listed outermost first.
  Axes splitAxis(Axis axis, ArrayRef<Extent> factors);
  /// Splits `axes[i]` into as many axes as `groups[i]` says, and takes their
  /// extents from `factors` in turn. Returns all the resulting axes.
  Axes refine(ArrayRef<Axis> axes, ArrayRef<unsigned> groups,
              ArrayRef<Extent> factors);
  bool canMerge(Axis outer, Axis inner) const;
  void merge(Axis outer, Axis inner);
  /// Merges each pair of axes that every operand walks as one. An axis in
  /// `kept` may absorb others but is not absorbed, and one in `fixed` does not
  /// change.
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
double getVolume(const AxisSizes &sizes, ArrayRef<Axis> axes);

/// Counts the pieces that result from cutting the extents of some axes to the
/// given sizes.
double countPieces(const AxisSizes &extents, const AxisSizes &sizes,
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
