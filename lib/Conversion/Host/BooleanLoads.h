//===- BooleanLoads.h - Reads booleans as NumPy does ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_BOOLEANLOADS_H
#define EINC_LIB_CONVERSION_HOST_BOOLEANLOADS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Makes each load of an `i1` test its whole byte. Any byte but 0 is true, as
/// in NumPy, but LLVM reads only the lowest bit.
void loadBooleansAsBytes(ModuleOp module);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_BOOLEANLOADS_H
