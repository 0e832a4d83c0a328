//===- Rearrangements.cpp - Ops that only move elements -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Rearrangements.h"
#include "Dialect/Ein/EinOps.h"

using namespace mlir;

bool ein::isRearrangement(Operation *op) {
  return op && (isReshaping(op) || isa<TransposeOp, BroadcastOp>(op)) &&
         isa<RankedTensorType>(op->getOperand(0).getType()) &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

Value ein::skipRearrangements(Value tensor) {
  while (isRearrangement(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}
