//===- InsertedOps.h - The ops that replace another -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_INSERTEDOPS_H
#define EINC_TRANSFORMS_INSERTEDOPS_H

#include "mlir/IR/Operation.h"

namespace mlir::ein {

/// Records the ops that are inserted right before an op from now on.
class InsertedOps {
public:
  explicit InsertedOps(Operation *op) : op(op), previous(op->getPrevNode()) {}

  /// Lists them, each after those that are nested in it.
  SmallVector<Operation *> list() const;
  /// Gives the op's discardable attributes to the inserted ops that do its
  /// work: to the contractions, or else to whichever produce `replacements`.
  void inheritAttributes(ValueRange replacements) const;

private:
  Operation *op, *previous;
};

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_INSERTEDOPS_H
