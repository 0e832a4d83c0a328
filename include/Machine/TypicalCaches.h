//===- TypicalCaches.h - The caches of an unknown CPU -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_TYPICALCACHES_H
#define EINC_MACHINE_TYPICALCACHES_H

#include <cstdint>

namespace mlir::ein {

/// These are the sizes in a chiplet of Zen 3. A `Machine` starts from them. The
/// passes on tensors, whose output suits any machine, state their thresholds in
/// terms of them.
constexpr int64_t kTypicalLevel1Bytes = 32 << 10,
                  kTypicalLevel2Bytes = 512 << 10,
                  kTypicalLevel3Bytes = 32 << 20;

} // namespace mlir::ein

#endif // EINC_MACHINE_TYPICALCACHES_H
