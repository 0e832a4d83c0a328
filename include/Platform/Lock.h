//===- Lock.h - The one lock of the runtime ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_LOCK_H
#define EINC_PLATFORM_LOCK_H

#include <mutex>

namespace mlir::ein {

/// Guards the runtime's caches and its queue of compilations, and is held only
/// briefly. `fork` takes it too, so a child finds them whole and unlocked.
std::unique_lock<std::mutex> lockRuntime();

/// The number of `fork` calls between the original process and this one. Work
/// that another thread began at a lower count will never finish here.
unsigned countForks();

} // namespace mlir::ein

#endif // EINC_PLATFORM_LOCK_H
