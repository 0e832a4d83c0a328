//===- Tiling.h - Upstream's tiling interfaces on ein ops -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_DIALECT_EIN_TILING_H
#define EINC_LIB_DIALECT_EIN_TILING_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::ein {

/// Gives einsums, transposes, broadcasts and copies a `TilingInterface`, and
/// einsums a `PartialReductionOpInterface`.
void registerTilingModels(DialectRegistry &registry);

} // namespace mlir::ein

#endif // EINC_LIB_DIALECT_EIN_TILING_H
