//===- SearchOptions.h - What a search for plans is given -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_SEARCHOPTIONS_H
#define EINC_LIB_CODEGEN_SEARCH_SEARCHOPTIONS_H

#include "Machine/Machine.h"
#include "Plan/ExtentNamer.h"

namespace mlir::ein::codegen {

struct SearchOptions {
  Machine machine;
  /// The threads to plan for, or 0 if that is not known until run time.
  int64_t threads = 1;
  /// The most plans to return. The first is the one that the search chooses.
  size_t count = 1;
  /// Whether the plan must be one launch, and so may neither split its sum nor
  /// share packed blocks.
  bool isOneLaunch = false;
  /// Unless it is 0, the number of columns that a register tile should have.
  int64_t tileColumns = 0;
  /// Whether the operands may be in the caches of the cores that read them.
  bool mayBeCached = true;

  /// The threads for which to choose what a run cannot change, such as the
  /// tile. If they are not known, they are the machine's cores, and several.
  int64_t getLikelyThreads() const {
    return threads ? threads : std::max<int64_t>(machine.topology.cores, 2);
  }
  /// Whether the tasks of a nest with these extents can be cut before it runs.
  bool isStatic(ArrayRef<Extent> extents) const {
    return threads && llvm::all_of(extents, [](Extent extent) {
             return extent.getConstant();
           });
  }
};

/// A plan, and the estimated cycles that its busiest thread takes.
template <typename Plan>
struct Priced {
  Plan plan;
  double cycles = 0;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_SEARCHOPTIONS_H
