//===- Extreme.h - Recognizing an argmax or an argmin -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Front ends write an argmax with many different comparisons and selections. So
// its body is not matched, but run on each order that its operands may have.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_EXTREME_H
#define EINC_LIB_CODEGEN_PROBLEM_EXTREME_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein::codegen {

/// A result of a reduction along one loop that is the largest or smallest term,
/// or its position. One term, the *winner*, decides it: the result is that of
/// running the body once, on the initial values and that term.
struct Extreme {
  static std::optional<Extreme> find(linalg::GenericOp op, unsigned result);

  /// The scalars of the body that are the term, and its position if it has one.
  Value term, position;
  /// The reduction that gives the most extreme number.
  arith::AtomicRMWKind kind = {};
  /// Whether a NaN beats every number. Otherwise it never wins.
  bool prefersNaN = false;
  /// Whether the last of several equal terms wins, and not the first.
  bool prefersLast = false;
  /// Whether the terms from the first NaN on do not count, as in torch-mlir.
  bool stopsAtNaN = false;
  /// A bound on the number of terms.
  int64_t maxLength = 0;
};

/// Returns the results whose accumulators are needed to update one of them.
SmallVector<unsigned> findAccumulators(linalg::GenericOp op, unsigned result);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_EXTREME_H
