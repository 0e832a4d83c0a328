//===- DeferredKernels.cpp - Kernels that are compiled late ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Programs/DeferredKernels.h"
#include "Platform/Lock.h"
#include "Requests/SharedCode.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::ein;

namespace {
struct DeferredRecord {
  Request request{RequestKind::CompileKernel};
  SharedCode code;
};
} // namespace

/// The caller must hold the runtime's lock.
static std::vector<std::weak_ptr<DeferredRecord>> &getDeferredRecords() {
  static auto &records = *new std::vector<std::weak_ptr<DeferredRecord>>;
  return records;
}

std::shared_ptr<const char>
ein::makeDeferredRecord(const DeferredKernel &kernel) {
  auto record = std::make_shared<DeferredRecord>();
  record->request.source =
      std::make_shared<Source>(Source{"kernel", /*entry=*/"", kernel.bytecode});
  record->request.options.cpu = kernel.cpu;
  auto lock = lockRuntime();
  auto &records = getDeferredRecords();
  if (records.size() == records.capacity()) {
    llvm::erase_if(records, [](const auto &known) { return known.expired(); });
    records.reserve(2 * records.size());
  }
  records.push_back(record);
  return {record, reinterpret_cast<const char *>(record.get())};
}

MaybeError ein::compileDeferredKernels(Interrupt interrupt) {
  auto lock = lockRuntime();
  std::vector<std::weak_ptr<DeferredRecord>> records = getDeferredRecords();
  lock.unlock();
  for (const std::weak_ptr<DeferredRecord> &known : records)
    if (std::shared_ptr<DeferredRecord> record = known.lock())
      if (Result<const Executable *> code =
              record->code.wait([&] { return record->request; }, interrupt);
          !code)
        return code.getError();
  return std::nullopt;
}

/// Waits for a kernel's code, unless the host of the call asks to stop.
static Result<const Executable *> awaitKernel(DeferredRecord &deferred,
                                              EincCall *call) {
  static thread_local EincHostedCall *waiter = nullptr;
  llvm::SaveAndRestore saved(waiter,
                             call->query == EINC_HOSTED
                                 ? reinterpret_cast<EincHostedCall *>(call)
                                 : nullptr);
  return deferred.code.wait([&] { return deferred.request; },
                            [](double) {
                              return waiter && waiter->should_stop &&
                                     waiter->should_stop(waiter->context);
                            });
}

void *ein::findDeferredKernel(void *record, EincCall *call) {
  auto &deferred = *static_cast<DeferredRecord *>(record);
  if (const Executable *code = deferred.code.get())
    return code->getEntryAddress();
  auto fail = [&](const char *reason) {
    std::snprintf(call->message, sizeof(call->message),
                  "cannot compile a kernel that this call is the first to "
                  "need: %s",
                  reason);
    return nullptr;
  };
  // No exception may reach the compiled code.
  try {
    Result<const Executable *> code = awaitKernel(deferred, call);
    return code ? (*code)->getEntryAddress()
                : fail(code.getError().message.c_str());
  } catch (const std::bad_alloc &) {
    return fail("out of memory");
  }
}
