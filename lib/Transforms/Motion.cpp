//===- Motion.cpp - Which ops may run earlier -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Motion.h"
#include "Dialect/Ein/ShapeContext.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ein;

bool ein::cannotFail(Operation *root) {
  return isSpeculatable(root) && !contains(root, [](Operation *op) {
           ShapeContext context;
           return failed(context.evaluate(op)) ||
                  !context.getRequirements().empty();
         });
}

bool ein::onlyAsserts(Operation *root) {
  return !contains(root, [](Operation *op) {
    return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
           !isa<cf::AssertOp, einrt::AssertOp>(op) && !isMemoryEffectFree(op);
  });
}

SetVector<Value> ein::getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}
