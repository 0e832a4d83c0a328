//===- HostLoops.h - Loops apart from the code around kernels ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A large program has much code that runs once for each launch, and that is not
// worth optimizing. Its few loops that compute, such as a sort or a scatter,
// are compiled apart from it.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_HOSTLOOPS_H
#define EINC_LIB_COMPILER_HOSTLOOPS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringSet.h"

#include <memory>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::ein {

/// The one symbol that the module of the loops exports, and the host imports.
constexpr llvm::StringLiteral kLoopTableSymbol = "einc.loops";

/// Moves each loop that calls none of `launchers` into a new module, with
/// copies of what it calls. Returns null if there is no such loop. The host
/// must define no variable, as that would be copied too.
std::unique_ptr<llvm::Module> takeHostLoops(llvm::Module &host,
                                            const llvm::StringSet<> &launchers);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_HOSTLOOPS_H
