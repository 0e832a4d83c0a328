//===- ExtentNamer.h - Short names for extents ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_EXTENTNAMER_H
#define EINC_LIB_CODEGEN_PLAN_EXTENTNAMER_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// Replaces extents by fresh symbols, so that the arithmetic of nested blocks
/// stays small. The planner uses it as it is, to learn what a block's extents
/// will be. `KernelBuilder` extends it to compute each symbol in IR.
class ExtentNamer {
public:
  /// `likelyThreads` is the estimate of what `askForThreads` returns.
  explicit ExtentNamer(ExtentPool &pool, int64_t likelyThreads = 1)
      : pool(pool), likelyThreads(likelyThreads) {}
  virtual ~ExtentNamer() = default;

  Extent constant(int64_t value) { return pool.constant(value); }
  /// A symbol for an extent that is known to be at least `least`. The result is
  /// a constant instead if the extent can have only one value.
  Extent let(Extent extent, int64_t least = 0);
  /// A symbol for the number of threads that a run offers.
  virtual Extent askForThreads() {
    return pool.symbol({1, INT64_MAX}, likelyThreads);
  }

  /// Records that a result of `let` takes one of a few values.
  void setValues(Extent extent, AxisSizes values) {
    knownValues[extent] = std::move(values);
  }
  /// The values that an extent may take, or none if they are unknown.
  AxisSizes getValues(Extent extent) const;

protected:
  /// Called when `let` has made a symbol for an extent.
  virtual void define(AtomId symbol, Extent extent) {}

  ExtentPool &pool;

private:
  int64_t likelyThreads;
  std::map<Extent, AxisSizes> knownValues;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_EXTENTNAMER_H
