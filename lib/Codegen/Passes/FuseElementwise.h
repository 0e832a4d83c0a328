//===- FuseElementwise.h - Chooses elementwise fusions ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_FUSEELEMENTWISE_H
#define EINC_LIB_CODEGEN_PASSES_FUSEELEMENTWISE_H

#include "mlir/IR/Operation.h"

namespace mlir::ein::codegen {

/// Does to the ops within `root` what `--ein-fuse-elementwise` does.
void fuseElementwise(Operation *root);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_FUSEELEMENTWISE_H
