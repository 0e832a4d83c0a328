//===- OpClasses.cpp - Which ops are of which kind ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

bool ein::isElementwiseGeneric(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || op->getNumResults() != 1 ||
      generic.getNumReductionLoops() > 0 || generic.hasIndexSemantics() ||
      !isMemoryEffectFree(op) ||
      generic.payloadUsesValueFromOperand(generic.getDpsInitOperand(0)) ||
      !generic.getIndexingMapsArray().back().isIdentity())
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    AffineMap map = generic.getMatchingIndexingMap(&operand);
    return type && isEinElement(type.getElementType()) &&
           map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
           llvm::all_of(llvm::zip(map.getResults(), type.getShape()),
                        [](auto axis) {
                          return isa<AffineDimExpr>(std::get<0>(axis)) ||
                                 std::get<1>(axis) == 1;
                        });
  });
}

bool ein::isEinElement(Type element) { return getElement(element).has_value(); }

bool ein::isReshaping(Operation *op) {
  return op->hasTrait<Reshaping>() ||
         isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ReshapeOp>(op);
}

bool ein::readsAnyLayout(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto structured = dyn_cast<linalg::LinalgOp>(user))
    return structured.isDpsInput(&use);
  if (isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(user))
    return use.getOperandNumber() == 0;
  return user->hasTrait<ReadsAnyLayout>() || isElementwiseOnTensors(user) ||
         isa<tensor::DimOp, tensor::RankOp, tensor::ExtractOp, tensor::ConcatOp,
             vector::TransferReadOp>(user);
}

bool ein::isSignedDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp>(op);
}

bool ein::isIntegerDivision(Operation *op) {
  return isSignedDivision(op) ||
         isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op);
}
