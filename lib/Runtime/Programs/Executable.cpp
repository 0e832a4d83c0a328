//===- Executable.cpp - Compiled code in this process ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Executable.h"
#include "Platform/Libraries.h"
#include "Programs/PackedWeights.h"
#include "Runtime/Pool.h"
#include "Runtime/Scaling.h"
#include "Workspace.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ein;

/// The address of a function that compiled code calls, or null.
static void *findFunction(const std::string &name) {
  if (name == "eincRunParts")
    return reinterpret_cast<void *>(eincRunParts);
  if (name == "eincCountPacked")
    return reinterpret_cast<void *>(eincCountPacked);
  if (name == "eincGetDefaultThreads")
    return reinterpret_cast<void *>(eincGetDefaultThreads);
  return findSystemFunction(name);
}

Result<std::shared_ptr<const Executable>>
Executable::load(const Image &image, Signature signature,
                 const TensorFiles *files, RunPreparation prepare) {
  auto executable = std::make_shared<Executable>();
  Result<PackedWeights> weights =
      loadWeights(image.weights, image.prepared, files, prepare);
  if (!weights)
    return weights.getError();
  executable->weights = std::move(*weights);
  Result<Memory> memory = Memory::allocate(llvm::size(image.bytes));
  if (!memory)
    return memory.getError();
  char *base = memory->data();
  llvm::copy(image.bytes, base);
  for (const auto &[offset, symbol, addend] : image.fixups) {
    auto weight = executable->weights.find(symbol);
    const char *address = symbol.empty() ? base
                          : weight != executable->weights.end()
                              ? weight->second.get()
                              : static_cast<char *>(findFunction(symbol));
    if (!address)
      return invalid("cannot link @", signature.name, ": there is no function ",
                     symbol);
    address += addend;
    std::memcpy(base + offset, &address, sizeof(address));
  }
  if (MaybeError error = memory->makeExecutable(image.writableOffset))
    return *error;

  executable->signature = std::move(signature);
  executable->memory = std::move(*memory);
  executable->entry = reinterpret_cast<EincEntry *>(base + image.entryOffset);
  return executable;
}

/// Leaves the message uninitialized, because clearing it would slow a tiny
/// call.
static void initialize(EincCall &call, bool isQuery, unsigned threads) {
  call.query = isQuery;
  call.threads = threads;
  call.workspace = nullptr;
  call.workspace_bytes = 0;
}

Result<int64_t> Executable::query(const EincBuffer *arguments,
                                  const EincBuffer *results,
                                  unsigned threads) const {
  EincCall call;
  initialize(call, /*isQuery=*/true, threads);
  if (entry(arguments, results, &call) != 0)
    return invalid(call.message);
  return call.workspace_bytes;
}

MaybeError Executable::run(const EincBuffer *arguments,
                           const EincBuffer *results, int64_t workspaceBytes,
                           unsigned threads) const {
  EincCall call;
  initialize(call, /*isQuery=*/false, threads);
  // If this fails, the code tries to allocate the workspace itself, and reports
  // that failure with a source location.
  Workspace workspace;
  if (!workspace.reserve(workspaceBytes)) {
    call.workspace = workspace.data();
    call.workspace_bytes = workspaceBytes;
  }
  if (entry(arguments, results, &call) != 0)
    return invalid(call.message);
  return std::nullopt;
}
