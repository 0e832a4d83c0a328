//===- CpuCheck.c - Checks the CPU before a library's code runs ---*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The compiler links this file's bitcode into a library, defines what it
// declares, and gives the entry point's name to `eincCallIfCpuFits`. It is
// compiled for each architecture, and so includes no header of the C library.
//
//===----------------------------------------------------------------------===//

#include "Platform/Cpu.h"
#include "einc/abi.h"

#include <stddef.h>

int snprintf(char *text, size_t capacity, const char *format, ...);

extern const uint64_t eincNeededFeatures;
EincEntry eincCallOnAnyCpu;

static const char *const kFeatureNames[] = {
#ifdef __x86_64__
#define X86_FEATURE(NAME, ...) NAME,
#else
#define AARCH64_FEATURE(NAME, ...) NAME,
#endif
#include "Platform/CpuFeatures.def"
};

static void describeMissing(uint64_t missing, char *message) {
  int length = snprintf(message, EINC_MESSAGE_BYTES,
                        "error: this code was compiled for another CPU, and "
                        "this one lacks");
  // All names together are far shorter than the message may be.
  for (const char *separator = " "; missing; missing &= missing - 1) {
    length += snprintf(message + length, EINC_MESSAGE_BYTES - length, "%s%s",
                       separator, kFeatureNames[__builtin_ctzll(missing)]);
    separator = ", ";
  }
}

int eincCallIfCpuFits(const EincBuffer *arguments, const EincBuffer *results,
                      EincCall *call) {
  // In a virtual machine, asking the CPU takes longer than a small kernel.
  static _Atomic int isKnownToFit;
  if (!isKnownToFit) {
    uint64_t missing = eincNeededFeatures & ~eincReadCpuFeatures();
    if (missing) {
      describeMissing(missing, call->message);
      return 1;
    }
    isKnownToFit = 1;
  }
  return eincCallOnAnyCpu(arguments, results, call);
}
