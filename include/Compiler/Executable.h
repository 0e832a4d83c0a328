//===- Executable.h - Compiled code in this process -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_EXECUTABLE_H
#define EINC_COMPILER_EXECUTABLE_H

#include "Compiler/Array.h"
#include "Compiler/Program.h"
#include "einc/abi.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::ein {

/// Any number of threads may call one executable at once.
class Executable {
public:
  static llvm::Expected<std::shared_ptr<Executable>>
  load(const Artifact &artifact);
  ~Executable();

  const Signature &getSignature() const { return signature; }

  /// Checks the arguments, sets the shape of each result, and gives the bytes
  /// of workspace that the call needs.
  llvm::Expected<int64_t> query(ArrayRef<EincBuffer> arguments,
                                ArrayRef<EincBuffer> results) const;
  /// Fills the results, with what `query` gave for these arguments.
  llvm::Error run(ArrayRef<EincBuffer> arguments, ArrayRef<EincBuffer> results,
                  int64_t workspaceBytes, unsigned threads) const;
  /// Queries, allocates and runs.
  llvm::Expected<std::vector<Array>> call(MutableArrayRef<Array> arguments,
                                          unsigned threads) const;

private:
  Executable() = default;

  Signature signature;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  EincEntry *entry = nullptr;
};

SmallVector<EincBuffer> getBuffers(MutableArrayRef<Array> arrays);

} // namespace mlir::ein

#endif // EINC_COMPILER_EXECUTABLE_H
