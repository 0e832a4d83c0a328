//===- Libraries.h - What the dynamic loader knows --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_LIBRARIES_H
#define EINC_PLATFORM_LIBRARIES_H

#include <string>

namespace mlir::ein {

/// Returns the address of a function of the process, of the C library's math or
/// of the compiler's support library, or null if there is none of that name.
void *findSystemFunction(const std::string &name);

/// Returns the absolute path of a file that lies beside the binary which holds
/// this code. Call it before the process can change its current folder.
std::string getPathBesideBinary(const std::string &name);

} // namespace mlir::ein

#endif // EINC_PLATFORM_LIBRARIES_H
