//===- Joining.h - Which nests become a chain -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_JOINING_H
#define EINC_LIB_CODEGEN_SEARCH_JOINING_H

#include "Problem/Kernel.h"
#include "Problem/MatchedNest.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// Joins the first few nests if that is faster, or if it spares storing the
/// scores of an attention. The result may have a guard.
std::optional<Kernel> joinChain(ArrayRef<MatchedNest> nests,
                                const SearchOptions &options);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_JOINING_H
