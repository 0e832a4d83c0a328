//===- Cpu.h - What the CPU tells the calling process -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These ask by instruction or through the auxiliary vector, and not through
// `/proc`. An emulator such as Valgrind or qemu-user so answers for itself.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_CPU_H
#define EINC_PLATFORM_CPU_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The extensions that this process can use. Bit `i` stands for row `i` of this
/// architecture in `CpuFeatures.def`.
uint64_t eincReadCpuFeatures(void);

/// Who made an x86 CPU, and its family and model as `/proc/cpuinfo` numbers
/// them. On another architecture, all are empty.
struct EincCpuModel {
  char vendor[13];
  unsigned family, model;
};
struct EincCpuModel eincReadCpuModel(void);

#ifdef __cplusplus
}
#endif

#endif // EINC_PLATFORM_CPU_H
