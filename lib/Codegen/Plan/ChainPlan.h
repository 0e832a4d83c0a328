//===- ChainPlan.h - The plan for nests that run together -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The nests of a chain share their outer axes, as the steps of a softmax share
// its rows. Each task takes a block of those axes through all nests, so that
// what passes between the nests stays in a cache.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_CHAINPLAN_H
#define EINC_LIB_CODEGEN_PLAN_CHAINPLAN_H

#include "Plan/Schedule.h"
#include "Problem/Kernel.h"

namespace mlir::ein::codegen {

struct ChainPlan {
  /// A task takes as many indices of the shared axes as keep the intermediates
  /// within this many bytes, but at least one. With 0 there is no such limit.
  int64_t taskBytes = 0;
  /// That limit leaves a task at least this many indices of the innermost
  /// shared axis.
  int64_t minIndices = 1;
  /// The schedule's axes are the shared axes, in their order.
  Schedule schedule;
  /// The plan attribute of each nest, for one task on one thread.
  SmallVector<Attribute> steps;
  /// For each carried sum, the plan of the map that adds one run's partial sums
  /// to the result.
  SmallVector<Attribute> additions;

  void mapFields(Fields &fields);

  /// The most indices that a task holds of each shared axis.
  Shape getBounds(const Kernel &chain) const;
  Partition getTasks(ExtentNamer &names, const Kernel &chain) const;
};

/// The extents of a chain's shared axes, after the extent 1 of `kNoAxis`.
Shape getSharedExtents(const Kernel &chain);

/// The bytes that all nests but the last write for one index of the shared
/// axes. Carried sums do not count.
Extent getIntermediateBytes(const Kernel &chain);

/// The nests whose sums are carried.
SmallVector<size_t> findCarriedNests(const Kernel &chain);

/// The elements that one run of tasks needs for the partial sums of a nest.
Extent countPartialSums(const Problem &nest);

/// The map that adds the partial sums in a buffer to a nest's result.
Problem getAddition(const Problem &nest, Value partialSums);

/// The part of one nest that belongs to a task. `buffers` gives the memory that
/// replaces a temporary, and holds only that task's elements. For the result of
/// a carried sum, it gives the partial sums.
Problem sliceNest(const Kernel &chain, size_t nest, const Box &task,
                  function_ref<Value(Value temporary)> buffers);

/// The part of a nest that each task runs, as the nest's own plan sees it.
struct ChainStep {
  ChainStep(const Kernel &chain, size_t nest, const Box &anyTask);

  Problem problem;
  /// The axes that have been merged in `problem`, which every task can merge.
  Merges merges;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_CHAINPLAN_H
