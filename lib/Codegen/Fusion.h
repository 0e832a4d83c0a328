//===- Fusion.h - Joining epilogues to sums -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_FUSION_H
#define EINC_LIB_CODEGEN_FUSION_H

#include "Step.h"

namespace mlir::ein::codegen {

/// Makes each map that alone reads a reduction's result the epilogue of that.
void fuseEpilogues(SmallVectorImpl<Step> &steps);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_FUSION_H
