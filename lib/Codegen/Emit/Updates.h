//===- Updates.h - The code of each update instruction ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_UPDATES_H
#define EINC_LIB_CODEGEN_EMIT_UPDATES_H

#include "Emit/VectorAccess.h"

namespace mlir::ein::codegen {

/// Emits the update of a product, which adds the terms of two factors to
/// `total`. The factors are given in the order of the sum.
Parts emitUpdate(KernelBuilder &builder, const Sum &sum, const Parts &first,
                 const Parts &second, const Parts &total);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_UPDATES_H
