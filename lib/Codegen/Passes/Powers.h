//===- Powers.h - Powers that need no call of libm --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_POWERS_H
#define EINC_LIB_CODEGEN_PASSES_POWERS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein::codegen {

/// Adds the expansions of `math.powf` and `math.fpowi` by constant exponents.
void populateConstantPowerPatterns(RewritePatternSet &patterns);

/// Makes `math.ipowi` give 0 for a negative power of 0, where upstream's
/// lowering would divide by zero.
void guardIntegerPowers(Operation *root);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_POWERS_H
