//===- CacheLine.h - The unit of the caches ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_CACHELINE_H
#define EINC_MACHINE_CACHELINE_H

#ifdef __cplusplus
#include <cstdint>
#endif

/// The bytes in a cache line of x86-64 and most AArch64 cores. Buffers are
/// aligned to it, so that no vector straddles two lines. It is part of the ABI
/// and of stored plans, and so is the same for every machine.
enum { EINC_LINE_BYTES = 64 };

#ifdef __cplusplus
namespace mlir::ein {
constexpr int64_t kLineBytes = EINC_LINE_BYTES;
} // namespace mlir::ein
#endif

#endif // EINC_MACHINE_CACHELINE_H
