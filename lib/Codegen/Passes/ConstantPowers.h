//===- ConstantPowers.h - Powers as products and a root ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_CONSTANTPOWERS_H
#define EINC_LIB_CODEGEN_PASSES_CONSTANTPOWERS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein::codegen {

/// Adds the expansions of `math.powf` and `math.fpowi` by constant exponents.
void populateConstantPowerPatterns(RewritePatternSet &patterns);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_CONSTANTPOWERS_H
