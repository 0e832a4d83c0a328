//===- Load.h - Runs compiled code in this process --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_JIT_LOAD_H
#define EINC_JIT_LOAD_H

#include "Compiler/Program.h"
#include "Runtime/Preparer.h"

namespace mlir::ein {

/// Links code that imports its threads, and loads it into this process.
llvm::Expected<std::shared_ptr<const Executable>>
loadHere(const Artifact &artifact, StringRef symbol);

/// Prepares weights by code that this process compiles.
Preparer getLocalPreparer();

} // namespace mlir::ein

#endif // EINC_JIT_LOAD_H
