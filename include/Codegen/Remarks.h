//===- Remarks.h - Remarks that describe kernels ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_REMARKS_H
#define EINC_CODEGEN_REMARKS_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::ein {

/// Emits a remark with one line about a kernel's plan.
void emitKernelRemark(Location loc, StringRef description);

/// Returns the line that `emitKernelRemark` was given, or nothing for any other
/// diagnostic. It travels as metadata, so the remark's wording does not matter.
std::optional<StringRef> getKernelDescription(Diagnostic &diagnostic);

} // namespace mlir::ein

#endif // EINC_CODEGEN_REMARKS_H
