//===- Family.h - CPUs that have the same rates -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_MACHINE_FAMILY_H
#define EINC_LIB_MACHINE_FAMILY_H

#include "Machine/Rates.h"
#include "Platform/Cpu.h"
#include "Support/Ranges.h"

#include <string_view>

namespace mlir::ein {

struct CpuFamily {
  /// LLVM's name for these CPUs, which the setting `family` takes too.
  std::string_view name;
  bool (*includes)(const EincCpuModel &cpu);
  /// Replaces the defaults that do not hold for these CPUs.
  void (*adjust)(Rates &rates);
};

/// Each has a file in `Families`, which `benchmarks/fit_rates.py` drafts.
extern const CpuFamily kZen3;

/// The last of these is `generic`, which includes every CPU.
ArrayRef<const CpuFamily *> getCpuFamilies();

} // namespace mlir::ein

#endif // EINC_LIB_MACHINE_FAMILY_H
