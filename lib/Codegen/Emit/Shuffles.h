//===- Shuffles.h - Moving lanes within registers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_SHUFFLES_H
#define EINC_LIB_CODEGEN_EMIT_SHUFFLES_H

#include "Emit/KernelBuilder.h"

namespace mlir::ein::codegen {

Value splat(KernelBuilder &builder, Value scalar, int64_t width);
Value splat(KernelBuilder &builder, TypedAttr scalar, int64_t width);
/// Returns a vector whose lane `i` is lane `pick(i)` of the concatenation of
/// `lhs` and `rhs`.
Value shuffle(KernelBuilder &builder, Value lhs, Value rhs, int64_t width,
              function_ref<int64_t(int64_t)> pick);
/// Returns the vector whose lane `i` holds element `picks[i]` of `source`.
Value pickElements(KernelBuilder &builder, Value source,
                   ArrayRef<int64_t> picks);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_SHUFFLES_H
