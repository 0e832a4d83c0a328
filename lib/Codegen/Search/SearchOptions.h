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
  /// Whether the plan must be one launch, and so may not split its sum.
  bool isOneLaunch = false;
  /// Unless it is 0, the number of columns that a register tile should have.
  int64_t tileColumns = 0;

  int64_t getLikelyThreads() const {
    return threads ? threads : kLikelyThreads;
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
