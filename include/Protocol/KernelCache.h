//===- KernelCache.h - The code of single kernels, on disk ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The compiler keeps here the kernels of the programs that it compiles, and the
// runtime those that it has had compiled late.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PROTOCOL_KERNELCACHE_H
#define EINC_PROTOCOL_KERNELCACHE_H

#include "Platform/DiskCache.h"
#include "Protocol/Messages.h"

namespace mlir::ein {

/// Returns text that differs between builds of the compiler at a path, and
/// between the CPUs that it tunes for.
std::string describeCompiler(const std::string &path);

/// Lets the compiler that `build` describes use the user's cache of kernels.
void enableKernelCache(CompilerSettings &settings, std::string build);

/// Each entry is an encoded `Reply` that holds one kernel's image.
DiskCache openKernelCache(const CompilerSettings &settings);

/// `cpu` is the text of the machine that the kernel is compiled for.
std::string getKernelKey(const CompilerSettings &settings, std::string_view cpu,
                         std::string_view bytecode);

} // namespace mlir::ein

#endif // EINC_PROTOCOL_KERNELCACHE_H
