//===- Machine.h - The computer that plans are made for ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This record is all that either planner knows of a computer. As text, it is
// the name of a CPU and then any settings, as in `znver4:cores=128:nodes=2`.
// That text is the value of the option `cpu`, the attribute `einrt.machine` of
// a module, and a part of each request to the compiler.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_MACHINE_H
#define EINC_MACHINE_MACHINE_H

#include "Machine/CacheLine.h"
#include "Machine/Rates.h"
#include "Machine/TypicalCaches.h"
#include "Machine/Update.h"
#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// LLVM's names for the extensions that code may use, in the order of the bits
/// of `Machine::features`.
ArrayRef<std::string_view> getFeatureNames(Architecture architecture);

/// The vector registers of an instruction set.
struct Registers {
  int64_t bytes, count;
  /// Whether a masked load or store costs no more than a plain one.
  bool hasCheapMasks = false;
};

/// How the cores that a process may use are grouped. The defaults, for a CPU
/// that is known only by name, are one chiplet of a Zen processor.
struct Topology {
  int64_t cores = 8, threadsPerCore = 1, coresPerLevel3 = 8, nodes = 1;
};

struct Machine {
  /// A machine with typical caches and cores. `cpu` is LLVM's name for it.
  Machine(Architecture architecture, uint64_t features, std::string cpu);

  Architecture architecture;
  /// The extensions that code may use, as bits for `getFeatureNames`.
  uint64_t features;
  /// LLVM's name for the CPU, or `native`. It guides the choice and the order
  /// of instructions, but permits none.
  std::string cpu;
  Registers registers;
  /// The sizes of one core's data caches, and of one shared cache.
  double level1Bytes = kTypicalLevel1Bytes, level2Bytes = kTypicalLevel2Bytes,
         level3Bytes = kTypicalLevel3Bytes;
  Topology topology;
  /// The name of the family that the rates come from.
  std::string_view family;
  Rates rates;

  /// Whether code may use an extension, which is given by LLVM's name.
  bool has(std::string_view feature) const;
  /// The instructions of micro-kernels that code may use.
  std::vector<const Update *> getUpdates() const;
  /// The fastest of those that computes this, with the factors in either order,
  /// or null.
  const Update *findUpdate(const Arithmetic &arithmetic) const;
  /// Replaces the extensions, and the registers that follow from them.
  void setFeatures(uint64_t bits);
  /// Fails, with the names of what `host` lacks, unless that can run code for
  /// this machine.
  MaybeError checkRunsOn(const Machine &host) const;

  /// Applies settings such as `cores=128:nodes=2`.
  MaybeError apply(std::string_view settings);
  /// A text that gives this machine again, whichever computer reads it.
  std::string str() const;

  /// The time of arithmetic and transfers that run at once.
  double overlap(double lhs, double rhs) const {
    return std::max(lhs, rhs) + rates.exposedTransferShare * std::min(lhs, rhs);
  }
  /// The bytes that stay in the second-level cache while other data passes.
  double getResidentBytes() const { return rates.residentShare * level2Bytes; }
  /// The cycles to stream bytes, in runs of some length, from a core's caches.
  double getCachedCycles(double bytes, double run) const {
    return bytes / rates.cachedBytesPerCycle * (1 + rates.cachedRunBytes / run);
  }
  /// The same from a shared cache or from memory.
  double getMemoryCycles(double bytes, double run) const {
    return bytes / rates.memoryBytesPerCycle * (1 + rates.memoryRunBytes / run);
  }
};

/// The machine as this process sees it, with the settings of the variable
/// `EINC_MACHINE` applied. It is read once, and is never destroyed.
const Result<Machine> &getHostMachine();

} // namespace mlir::ein

#endif // EINC_MACHINE_MACHINE_H
