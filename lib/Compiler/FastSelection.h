//===- FastSelection.h - Code that is quick to compile ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_FASTSELECTION_H
#define EINC_LIB_COMPILER_FASTSELECTION_H

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::ein {

/// Rewrites code that will not be optimized, so that LLVM's fast selector of
/// instructions takes most of it. The selector that it falls back to is far
/// slower, above all on long blocks.
void easeFastSelection(llvm::Module &module);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_FASTSELECTION_H
