//===- Executable.h - Compiled code in this process -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_EXECUTABLE_H
#define EINC_RUNTIME_EXECUTABLE_H

#include "Platform/Memory.h"
#include "Protocol/Messages.h"
#include "Runtime/Settings.h"
#include "einc/abi.h"

namespace mlir::ein {

/// Sets the data of each result, given the shapes of all.
using AllocateResults = llvm::function_ref<MaybeError(
    const std::vector<Sizes> &shapes, EincBuffer *results)>;

struct CallSettings {
  unsigned threads = 0;
  Interrupt interrupt = nullptr;
  /// Whether the thread keeps the memory of the intermediates for its next
  /// call.
  bool keepsWorkspace = true;
};

/// Any number of threads may call one executable at once.
class Executable {
public:
  /// `files` has the stored tensors, if the image has weights from those.
  /// `prepare` computes its prepared tensors, if the cache lacks them.
  static Result<std::shared_ptr<const Executable>>
  load(const Image &image, Signature signature,
       const TensorFiles *files = nullptr, RunPreparation prepare = nullptr);

  const Signature &getSignature() const { return signature; }
  /// For the image of a single kernel, which compiled code calls itself.
  void *getEntryAddress() const { return reinterpret_cast<void *>(entry); }

  /// Checks the arguments, and gives the shape of each result. That computes
  /// whatever those shapes depend on.
  Result<std::vector<Sizes>> query(const EincBuffer *arguments,
                                   unsigned threads) const;
  /// Fills results that have those shapes.
  MaybeError run(const EincBuffer *arguments, const EincBuffer *results,
                 const CallSettings &settings) const;
  /// Fills the results, which it asks for once it knows their shapes.
  MaybeError call(const EincBuffer *arguments, AllocateResults allocate,
                  const CallSettings &settings) const;

private:
  Signature signature;
  Memory memory;
  /// The weights and the records of deferred kernels, by their symbols.
  std::map<std::string, std::shared_ptr<const char>> data;
  EincEntry *entry = nullptr;
};

} // namespace mlir::ein

#endif // EINC_RUNTIME_EXECUTABLE_H
