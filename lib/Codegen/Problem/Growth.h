//===- Growth.h - Tensors that outgrow their sources ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A matrix of distances has an element for each pair of points, and so is far
// larger than the points from which it is computed. This finds such tensors
// among the results of `linalg.generic` ops.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_GROWTH_H
#define EINC_LIB_CODEGEN_PROBLEM_GROWTH_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ein::codegen {

/// An axis with fewer indices than these is short: vectors along it would leave
/// lanes idle.
constexpr int64_t kMinLaneExtent = 8;

/// How an op reads one of its inputs.
struct TensorRead {
  /// The tensor behind the input's views.
  Value root;
  /// Indexes the root by distinct loops and by constants. It is null if the
  /// read is of another kind, as through a window or a flattening.
  AffineMap map;
  /// The likely stride along each axis of the input itself.
  SmallVector<int64_t> strides;
  /// The likely number of elements that are read, and how many dynamic factors
  /// that number has.
  double elements = 1;
  size_t degree = 0;
};

/// An op on tensors with one result, whose body only computes scalars.
struct TensorNest {
  linalg::GenericOp op;
  /// The likely extent of each loop, and whether it is the only possible one.
  SmallVector<int64_t> extents;
  SmallVector<bool> isStatic;
  /// One entry for each input. That of a scalar has no root.
  SmallVector<TensorRead, 2> reads;
  /// The likely elements of the largest table that the body looks up.
  double tableElements = 1;
  /// Indexes the result by the parallel loops.
  AffineMap resultMap;
  /// The size of the result, as for a read.
  double elements = 1;
  size_t degree = 0;
  /// Whether a copy of the op could replace it for any of its readers.
  bool isMovable = false;
  /// The size of the largest *source*, which is a tensor that the result is
  /// computed from and that has not grown itself.
  double sourceElements = 1;
  size_t sourceDegree = 0;

  double countPoints() const;
  /// Whether a loop has fewer indices than `bound` in every call.
  bool isShorter(unsigned loop, int64_t bound) const {
    return isStatic[loop] && extents[loop] < bound;
  }
};

/// Returns the axis that a map indexes by a loop, if there is one.
std::optional<unsigned> findAxisOf(AffineMap map, unsigned loop);

/// Returns the `tensor.empty` that an op writes, after a fill if it has one.
tensor::EmptyOp findEmptyDestination(linalg::GenericOp op);

/// The sizes of a function's nests. It is stale once an op has been erased.
class Growth {
public:
  LogicalResult analyze(FunctionOpInterface function);

  /// The nests in the order of the program.
  auto getNests() const { return llvm::make_second_range(nests); }
  /// Both return null unless the op, or the tensor's producer, is a nest.
  const TensorNest *find(Operation *op) const;
  const TensorNest *findProducer(Value tensor) const {
    return tensor ? find(tensor.getDefiningOp()) : nullptr;
  }

  /// Whether a tensor need not be stored, and is so much larger than its
  /// sources that reading those again takes less time than reading it.
  bool grows(Value tensor) const;
  /// Whether it is even so large that it should be computed a few rows at a
  /// time.
  bool outgrows(Value tensor) const;
  /// Whether it takes so much memory, in some calls at least, that it is better
  /// computed several times than stored.
  bool isHuge(Value tensor) const;

  /// Takes a tensor as stored, which makes it a source of others.
  void store(Value tensor);

private:
  bool exceedsSources(Value tensor, double factor) const;
  bool isOnlyReadByNests(Value tensor, Block *block) const;
  void measureSources();

  llvm::MapVector<Operation *, TensorNest> nests;
  /// The most dynamic factors in the size of an argument. A tensor with no more
  /// than these grows no faster than the function's inputs do.
  size_t argumentDegree = 1;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_GROWTH_H
