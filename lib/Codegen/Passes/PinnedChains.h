//===- PinnedChains.h - Chaining nests as the pins do -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which nests form a chain depends on the caches, the threads and the release.
// A pin that was made under other conditions may so hold a chain that the cost
// model would not form, or a nest that it would chain or make an epilogue. The
// pin then decides.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_PINNEDCHAINS_H
#define EINC_LIB_CODEGEN_PASSES_PINNEDCHAINS_H

#include "Problem/MatchedNest.h"

#include "mlir/IR/BuiltinOps.h"

#include <set>

namespace mlir::ein::codegen {

class PinnedChains {
public:
  /// Reads the pins of a module whose kernels have been formed on trial,
  /// without regard to them.
  static FailureOr<PinnedChains> read(ModuleOp trial);

  /// Returns how many of the nests, from the first, should form one kernel. The
  /// cost model has proposed `count`, and is overruled only for a pin that the
  /// trial has left without a kernel.
  size_t choose(ArrayRef<MatchedNest> nests, size_t count) const;
  /// Whether a nest has a pin of its own that the trial has left without a
  /// kernel, as it does if that nest becomes a sum's epilogue.
  bool isPinnedAlone(const Problem &nest) const;

private:
  /// Holds a hash for each nest of a kernel.
  using NestHashes = std::vector<size_t>;

  /// Returns the length of the longest stray pin that the nests start with, or
  /// 0.
  size_t matchStray(ArrayRef<size_t> nests) const;

  /// All pins, and those of them that the trial has left without a kernel.
  std::set<NestHashes> pins, strays;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_PINNEDCHAINS_H
