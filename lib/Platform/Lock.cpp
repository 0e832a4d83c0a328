//===- Lock.cpp - The one lock of the runtime -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Lock.h"

#include <pthread.h>

static std::mutex runtimeMutex;
static unsigned numForks = 0;

[[maybe_unused]] static const int forkHandlers =
    pthread_atfork([] { runtimeMutex.lock(); }, [] { runtimeMutex.unlock(); },
                   [] {
                     ++numForks;
                     runtimeMutex.unlock();
                   });

std::unique_lock<std::mutex> mlir::ein::lockRuntime() {
  return std::unique_lock(runtimeMutex);
}

unsigned mlir::ein::countForks() { return numForks; }
