//===- BodyCost.h - The time of a body's arithmetic -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_BODYCOST_H
#define EINC_LIB_CODEGEN_BODYCOST_H

#include "Problem.h"

namespace mlir::ein::codegen {

/// Estimated cycles to compute one vector of each write, from the reads and any
/// finished sum.
double getArithmeticCycles(const Problem &problem);
double getArithmeticCycles(const Factor &factor);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_BODYCOST_H
