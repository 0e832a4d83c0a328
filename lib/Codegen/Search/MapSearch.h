//===- MapSearch.h - Choosing the plan for a map ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_MAPSEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_MAPSEARCH_H

#include "Cost/VectorCost.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// The best way for one thread to run a map, such as the packing of a block.
MapCost findMapPlan(const Problem &problem, const Machine &machine);

/// Plans for a whole map, the best first.
SmallVector<Priced<ElementwisePlan>, 1>
findElementwisePlans(Problem problem, const SearchOptions &options);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_MAPSEARCH_H
