//===- Kernel.h - Planning and emitting one problem -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_KERNEL_H
#define EINC_LIB_CODEGEN_KERNEL_H

#include "KernelBuilder.h"

namespace mlir::ein::codegen {

struct EmittedKernel {
  /// The plan, in words.
  std::string description;
  /// What a later kernel must do to finish the problem.
  std::optional<Problem> rest;
};

/// Emits a problem for `threads` threads. With 1, it may be part of a task,
/// and must leave no `rest`.
EmittedKernel emitProblem(KernelBuilder &builder, Problem problem,
                          Extent threads);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_KERNEL_H
