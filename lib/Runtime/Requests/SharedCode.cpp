//===- SharedCode.cpp - Code that callers wait for ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/SharedCode.h"
#include "Platform/Lock.h"

using namespace mlir::ein;

void SharedCode::adopt(std::shared_ptr<const Executable> compiled) {
  if (!code)
    code = (owner = std::move(compiled)).get();
}

Result<const Executable *>
SharedCode::wait(llvm::function_ref<Request()> describe, Interrupt interrupt) {
  if (code)
    return get();
  auto lock = lockRuntime();
  std::shared_ptr<Job> job = awaited.lock();
  if (code)
    return get();
  if (!job || job->isOrphaned() || (job->isDone && job->reply.error))
    awaited = job = submit(describe(), Urgency::Foreground, lock);
  lock.unlock();
  if (MaybeError error = await(*job, interrupt))
    return *error;
  lock.lock();
  adopt(job->executable);
  return get();
}
