//===- Cpu.c - What the CPU tells the calling process -------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file. It is compiled for each architecture, so
// it includes no header of the C library.
//
//===----------------------------------------------------------------------===//

#include "Platform/Cpu.h"

#ifdef __x86_64__
#include <cpuid.h>

enum CpuidWord {
  kLeaf1Ecx,
  kLeaf7Ebx,
  kLeaf7Ecx,
  kLeaf7Edx,
  kLeaf7Sub1Eax,
  kExtendedEcx,
  kNumWords
};

/// The bits of the register XCR0 by which the system promises to save each kind
/// of vector register. It always saves those of SSE.
enum { kSseState = 0, kAvxState = 0x6, kAvx512State = 0xe6 };

uint64_t eincReadCpuFeatures(void) {
  // This bit of the first word says that XCR0 can be read.
  enum { kHasXgetbv = 1 << 27 };
  unsigned words[kNumWords] = {0}, lastSubleaf = 0, state = 0, unused;
  __get_cpuid(1, &unused, &unused, &words[kLeaf1Ecx], &unused);
  __get_cpuid(0x80000001, &unused, &unused, &words[kExtendedEcx], &unused);
  __get_cpuid_count(7, 0, &lastSubleaf, &words[kLeaf7Ebx], &words[kLeaf7Ecx],
                    &words[kLeaf7Edx]);
  if (lastSubleaf >= 1)
    __get_cpuid_count(7, 1, &words[kLeaf7Sub1Eax], &unused, &unused, &unused);
  if (words[kLeaf1Ecx] & kHasXgetbv)
    __asm__ volatile("xgetbv" : "=a"(state), "=d"(unused) : "c"(0));

  uint64_t features = 0, row = 0;
#define X86_FEATURE(NAME, WORD, BIT, STATE)                                    \
  features |=                                                                  \
      (uint64_t)((words[WORD] >> (BIT) & 1) && (state & (STATE)) == (STATE))   \
      << row++;
#include "Platform/CpuFeatures.def"
  return features;
}

struct EincCpuModel eincReadCpuModel(void) {
  unsigned vendor[3] = {0}, version = 0, unused;
  __get_cpuid(0, &unused, &vendor[0], &vendor[2], &vendor[1]);
  __get_cpuid(1, &version, &unused, &unused, &unused);
  // Each number has a field of four bits, and another that extends it.
  struct EincCpuModel cpu = {
      .family = (version >> 8 & 0xf) + (version >> 20 & 0xff),
      .model = (version >> 4 & 0xf) + (version >> 12 & 0xf0)};
  __builtin_memcpy(cpu.vendor, vendor, sizeof vendor);
  return cpu;
}
#else
unsigned long getauxval(unsigned long type);

/// The numbers of `AT_HWCAP` and `AT_HWCAP2` in `elf.h`.
enum { kHwcap = 16, kHwcap2 = 26 };

uint64_t eincReadCpuFeatures(void) {
  uint64_t features = 0, row = 0;
#define AARCH64_FEATURE(NAME, ENTRY, BIT)                                      \
  features |= (getauxval(ENTRY) >> (BIT) & 1) << row++;
#include "Platform/CpuFeatures.def"
  return features;
}

struct EincCpuModel eincReadCpuModel(void) { return (struct EincCpuModel){0}; }
#endif
