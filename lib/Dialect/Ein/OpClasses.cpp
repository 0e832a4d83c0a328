//===- OpClasses.cpp - Which ops are of which kind ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

bool ein::isChoiceOfTensors(Operation *op) {
  auto select = dyn_cast<arith::SelectOp>(op);
  auto type = select ? dyn_cast<TensorType>(select.getType()) : nullptr;
  return type && !type.hasStaticShape() &&
         select.getCondition().getType().isInteger(1);
}

bool ein::isElementwiseOnTensors(Operation *op) {
  return !isChoiceOfTensors(op) && OpTrait::hasElementwiseMappableTraits(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

bool ein::isReshaping(Operation *op) {
  return isa<ReshapeOp, SqueezeOp, UnsqueezeOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
      op);
}

bool ein::readsAnyLayout(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto structured = dyn_cast<linalg::LinalgOp>(user))
    return structured.isDpsInput(&use);
  if (isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(user))
    return use.getOperandNumber() == 0;
  return isElementwiseOnTensors(user) ||
         isa<EinsumOp, ContiguousOp, tensor::DimOp, tensor::RankOp,
             tensor::ExtractOp, tensor::ConcatOp>(user);
}

bool ein::isSignedDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp>(op);
}

bool ein::isIntegerDivision(Operation *op) {
  return isSignedDivision(op) ||
         isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op);
}
