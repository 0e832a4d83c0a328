//===- Dataflow.h - What the nests of a chain may pass on -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_DATAFLOW_H
#define EINC_LIB_CODEGEN_PROBLEM_DATAFLOW_H

#include "Problem/Kernel.h"

namespace mlir::ein::codegen {

/// Checks that an index of the shared axes reads only what the same index has
/// written, and that each temporary can be held task by task. A kernel op does
/// not record how its sizes are related, so only proven violations are errors.
LogicalResult verifyDataflow(const Kernel &kernel, einrt::KernelOp op);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_DATAFLOW_H
