//===- Loops.h - Loops in steps, and their remainders ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_LOOPS_H
#define EINC_LIB_CODEGEN_EMIT_LOOPS_H

#include "Emit/KernelBuilder.h"

namespace mlir::ein::codegen {

/// Visits the whole steps of an extent in a loop, and then what remains.
KernelBuilder::Values forEachStep(
    KernelBuilder &builder, Extent extent, int64_t step, ValueRange initial,
    function_ref<KernelBuilder::Values(Extent start, Extent count, ValueRange)>
        body,
    int64_t maxUnrolled = 1);
void forEachStep(KernelBuilder &builder, Extent extent, int64_t step,
                 function_ref<void(Extent start, Extent count)> body,
                 int64_t maxUnrolled = 1);
/// The same in one loop, whose last trip may have a smaller count.
void forEachRaggedStep(KernelBuilder &builder, Extent extent, int64_t step,
                       function_ref<void(Extent start, Extent count)> body);
/// What may remain of an extent after whole steps, if that is known.
std::optional<Sizes> getRemainders(KernelBuilder &builder, Extent extent,
                                   int64_t step);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_LOOPS_H
