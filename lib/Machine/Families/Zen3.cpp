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
    [](Rates &rates) {}};
