//===- Limits.h - The limits of the contract ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_LIMITS_H
#define EINC_SUPPORT_LIMITS_H

#include <cstddef>
#include <cstdint>

namespace mlir::ein {

constexpr int64_t kMaxRank = 64;
constexpr size_t kMaxOperands = 4096;
constexpr size_t kMaxEquationBytes = size_t{64} * 1024;

} // namespace mlir::ein

#endif // EINC_SUPPORT_LIMITS_H
