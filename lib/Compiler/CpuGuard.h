//===- CpuGuard.h - Keeps a library from running on a lesser CPU *- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_CPUGUARD_H
#define EINC_LIB_COMPILER_CPUGUARD_H

#include "Machine/Machine.h"

#include "mlir/Support/LLVM.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::ein {

/// Makes an entry point return an error, instead of running, on a CPU that
/// lacks an extension of `machine`.
void guardAgainstLesserCpus(llvm::Module &module, StringRef entry,
                            const Machine &machine);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_CPUGUARD_H
