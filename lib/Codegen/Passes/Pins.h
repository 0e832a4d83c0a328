//===- Pins.h - Giving pinned plans to kernels ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pin is a copy of a kernel, with a plan, that is stored in a program. Its
// scalar ops need not equal the kernel's: the graph passes simplify those of
// the pin, and a later release may fold or fuse the program's differently. A
// plan speaks only of loops and factors, so a pin is matched by those.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_PINS_H
#define EINC_LIB_CODEGEN_PASSES_PINS_H

#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein::codegen {

/// Returns the kernel ops that have a plan but no call.
SmallVector<einrt::KernelOp> findPins(ModuleOp module);

/// Gives each pin's plan to the most similar kernel that has the same loops and
/// no plan yet, or warns that there is none. Then it erases the pins.
LogicalResult applyPins(ModuleOp module);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_PINS_H
