//===- ContractionProgram.h - Code for one contraction ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_CONTRACTIONPROGRAM_H
#define EINC_COMPILER_CONTRACTIONPROGRAM_H

#include "Compiler/Program.h"

namespace mlir::ein {

/// Compiles a contraction for its exact extents and strides.
///
/// The entry point takes each operand as a vector, from its lowest element to
/// its highest. Then come `alpha` and `beta`, if the scaling has them, and with
/// `beta` the result's old elements as another such vector. The result's buffer
/// is the address of its first element, and is written with its own strides.
llvm::Expected<Artifact> compileContraction(const Contraction &contraction,
                                            const CompileOptions &options);

} // namespace mlir::ein

#endif // EINC_COMPILER_CONTRACTIONPROGRAM_H
