//===- Cache.h - Compiled code on disk ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_CACHE_H
#define EINC_COMPILER_CACHE_H

#include "Compiler/Program.h"

namespace mlir::ein {

/// Keeps artifacts in a folder, up to a size. Any number of processes may share
/// one. A folder that is damaged or cannot be written costs only time.
class DiskCache {
public:
  /// `einc` in `XDG_CACHE_HOME`. Empty if the user has no such folder.
  static std::string getDefaultFolder();

  explicit DiskCache(std::string folder, uint64_t maxBytes = 512 << 20)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  /// `compiled` tells whether the artifact was missing.
  llvm::Expected<Artifact> compile(const Program &program,
                                   const CompileOptions &options,
                                   bool &compiled) const;

private:
  std::string folder;
  uint64_t maxBytes;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_CACHE_H
