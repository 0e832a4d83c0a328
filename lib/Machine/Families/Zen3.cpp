//===- Zen3.cpp - AMD's Zen 3 ---------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Family.h"

using namespace mlir::ein;

const CpuFamily mlir::ein::kZen3 = {
    "znver3",
    [](const EincCpuModel &cpu) {
      // Zen 4 has the same family, and the models that are left out here.
      return cpu.vendor == std::string_view("AuthenticAMD") &&
             cpu.family == 0x19 &&
             (cpu.model < 0x10 || (cpu.model >= 0x20 && cpu.model < 0x60));
    },
    [](Rates &rates) {
      // `benchmarks/fit_rates.py` fitted this on two virtual cores of an Epyc.
      // Its typical error is 61%, since one rate stands for both the L3 cache,
      // at 17, and memory, at 5. With the script's other rates too, compiled
      // einsums were 3% slower, so those keep their defaults.
      rates.memoryBytesPerCycle = 9.4;
    }};
