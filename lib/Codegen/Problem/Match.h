//===- Match.h - From linalg ops to problems ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_MATCH_H
#define EINC_LIB_CODEGEN_PROBLEM_MATCH_H

#include "Problem/Problem.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::ein {
class Layouts;
class ShapeContext;
} // namespace mlir::ein

namespace mlir::ein::codegen {

/// Returns the op that combines a term with the accumulator, or null if the
/// body is not a plain reduction into one result.
Operation *findCombiningOp(linalg::LinalgOp op);

/// Whether the op has linear indexing maps, a body with a vector form, and at
/// most one sum.
bool isSupported(linalg::LinalgOp op);

/// Describes a supported op as a problem. Returns nothing if an operand is not
/// a known view of a plain buffer, or if the op's sum has no identity.
std::optional<Problem> match(linalg::LinalgOp op, ShapeContext &shapes,
                             Layouts &layouts);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_MATCH_H
