//===- ByteDots.h - Dot products of the bytes in each lane ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_BYTEDOTS_H
#define EINC_LIB_CODEGEN_EMIT_BYTEDOTS_H

#include "Emit/KernelBuilder.h"

namespace mlir::ein::codegen {

/// Takes vectors of `i32`, and adds to each lane of `total` the products of the
/// four bytes in that lane of the factors. `isSigned` has an entry for each
/// factor.
Value addByteProducts(KernelBuilder &builder, std::array<Value, 2> factors,
                      ArrayRef<bool> isSigned, Value total);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_BYTEDOTS_H
