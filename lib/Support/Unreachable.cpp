//===- Unreachable.cpp - `llvm_unreachable` without libLLVM ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In a build with assertions, LLVM's headers call this function of libLLVM,
// which the runtime does not link.
//
//===----------------------------------------------------------------------===//

#include "llvm/Support/ErrorHandling.h"

#include <cstdio>
#include <cstdlib>

#ifndef NDEBUG
LLVM_ATTRIBUTE_WEAK void llvm::llvm_unreachable_internal(const char *msg,
                                                         const char *file,
                                                         unsigned line) {
  std::fprintf(stderr, "%s:%u: unreachable: %s\n", file, line, msg);
  std::abort();
}
#endif
