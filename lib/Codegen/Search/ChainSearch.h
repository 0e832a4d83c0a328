//===- ChainSearch.h - Choosing the tasks of a chain ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_CHAINSEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_CHAINSEARCH_H

#include "Plan/ChainPlan.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// A plan whose tasks keep their intermediates resident in the cache.
ChainPlan draftChainPlan(const Kernel &chain, const Machine &machine);

/// Roughly the time of a chain on one thread.
double estimateChainCycles(const Kernel &chain, const Machine &machine);

/// Plans the tasks of a chain, but not yet its steps.
ChainPlan planChainTasks(const Kernel &chain, const SearchOptions &options);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_CHAINSEARCH_H
