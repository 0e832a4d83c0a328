//===- Target.h - The CPU that code is tuned for ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_TARGET_H
#define EINC_CODEGEN_TARGET_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::ein {

/// All that planning knows about a CPU. The defaults describe an AVX2 core.
struct Target {
  std::string triple, cpu, features;
  int64_t vectorBytes = 32;
  int64_t vectorRegisters = 16;
  /// Whether a masked load or store costs no more than a plain one.
  bool hasCheapMasks = false;
  /// Whether one instruction sums four products of bytes in each lane: of an
  /// unsigned and a signed factor, and of two that are alike.
  bool hasMixedByteDots = false, hasLikeByteDots = false;

  /// The sizes of one core's data caches. The host's real sizes replace these
  /// for the CPU `native`.
  int64_t level1Bytes = 32 << 10;
  int64_t level2Bytes = 512 << 10;

  /// Takes `native` or one of LLVM's names for an x86-64 or AArch64 CPU.
  static llvm::Expected<Target> get(StringRef cpu);

  bool hasHostArchitecture() const;
  /// Whether the host has every instruction that code for this CPU may use.
  bool runsHere() const;
  std::unique_ptr<llvm::TargetMachine> createMachine() const;
};

} // namespace mlir::ein

#endif // EINC_CODEGEN_TARGET_H
