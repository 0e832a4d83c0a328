//===- Margins.h - Filling only what no copy overwrites ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_MARGINS_H
#define EINC_LIB_CODEGEN_PROBLEM_MARGINS_H

#include "Problem/MatchedNest.h"

namespace mlir::ein {
class ShapeContext;
} // namespace mlir::ein

namespace mlir::ein::codegen {

/// Padding fills a new buffer, and then copies into its middle. This replaces
/// such a fill by fills of the margins alone, which come after the copies. The
/// first copy then follows the nest that computes its source, and may join it.
void fillOnlyMargins(SmallVectorImpl<MatchedNest> &nests, ShapeContext &shapes);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_MARGINS_H
