//===- Files.h - Opening files, and noticing that they change ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_FILES_H
#define EINC_PLATFORM_FILES_H

#include "Platform/Descriptor.h"
#include "Support/Error.h"

namespace mlir::ein {

/// Opens a file for reading. It does not block if the path leads to a pipe.
Result<Descriptor> openForReading(const std::string &path);

/// Returns text that changes when a file is removed or replaced, and with most
/// writes. It may tell that a copy is obsolete, but never that one is right.
std::string getFileStamp(const std::string &path);

/// Makes a write beyond the limit on the size of files fail as on a full disk.
/// By default it kills the process.
void surviveFileSizeLimit();

} // namespace mlir::ein

#endif // EINC_PLATFORM_FILES_H
