//===- ShortPipeline.h - Leaving out idle passes ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_SHORTPIPELINE_H
#define EINC_LIB_COMPILER_SHORTPIPELINE_H

#include "Compiler/Pipeline.h"

namespace mlir::ein {

/// The kinds of ops that a module may hold. Upstream's passes for them fold
/// the whole module, and so take long even where they find nothing to lower.
struct ModuleContents {
  bool hasLinalg = true, hasMemRefs = true, hasVectors = true;
};

/// Builds the LLVM stage with only the passes that the contents need.
void buildShortLLVMStage(OpPassManager &manager, const PipelineOptions &options,
                         ModuleContents contents);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_SHORTPIPELINE_H
