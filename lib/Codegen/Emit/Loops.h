//===- Loops.h - Loops in steps, and their remainders ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_LOOPS_H
#define EINC_LIB_CODEGEN_EMIT_LOOPS_H

#include "Emit/KernelBuilder.h"

namespace mlir::ein::codegen {

/// Emits a loop over an extent in steps of `step` indices, and then a second
/// copy of the body for any remainder. The body gets the first index and the
/// number of indices that it covers.
KernelBuilder::Values forEachStep(
    KernelBuilder &builder, Extent extent, int64_t step, ValueRange initial,
    function_ref<KernelBuilder::Values(Extent start, Extent count, ValueRange)>
        body,
    int64_t maxUnrolled = 1);
void forEachStep(KernelBuilder &builder, Extent extent, int64_t step,
                 function_ref<void(Extent start, Extent count)> body,
                 int64_t maxUnrolled = 1);
/// Emits one loop with one copy of the body, whose last iteration may cover
/// fewer indices than `step`.
void forEachRaggedStep(KernelBuilder &builder, Extent extent, int64_t step,
                       function_ref<void(Extent start, Extent count)> body);
/// Returns the nonzero values that `extent % step` may have, or nothing if they
/// are unknown. An empty list means that `step` divides the extent.
std::optional<AxisSizes> getRemainders(KernelBuilder &builder, Extent extent,
                                       int64_t step);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_LOOPS_H
