//===- Executable.h - Compiled code in this process -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_EXECUTABLE_H
#define EINC_RUNTIME_EXECUTABLE_H

#include "Platform/Memory.h"
#include "Protocol/Messages.h"
#include "einc/abi.h"

namespace mlir::ein {

/// Any number of threads may call one executable at once.
class Executable {
public:
  /// `files` has the stored tensors, if the image has weights from those.
  /// `prepare` computes its prepared tensors, if the cache lacks them.
  static Result<std::shared_ptr<const Executable>>
  load(const Image &image, Signature signature,
       const TensorFiles *files = nullptr, RunPreparation prepare = nullptr);

  const Signature &getSignature() const { return signature; }

  /// Checks the arguments, sets the shape of each result, and gives the bytes
  /// of workspace that the call needs. That depends on `threads` only if the
  /// code was planned for no number of them.
  Result<int64_t> query(const EincBuffer *arguments, const EincBuffer *results,
                        unsigned threads = 0) const;
  /// Fills the results, with what `query` gave for these arguments.
  MaybeError run(const EincBuffer *arguments, const EincBuffer *results,
                 int64_t workspaceBytes, unsigned threads) const;

private:
  Signature signature;
  Memory memory;
  std::map<std::string, std::shared_ptr<const char>> weights;
  EincEntry *entry = nullptr;
};

} // namespace mlir::ein

#endif // EINC_RUNTIME_EXECUTABLE_H
