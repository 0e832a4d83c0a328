//===- ScalarBody.cpp - The scalar ops of a loop nest ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/ScalarBody.h"

#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

bool codegen::isSupportedElement(Type type) {
  Type part = getPartType(type);
  return part.isIndex() ||
         (isEinElement(part) && (part == type || isa<FloatType>(part)));
}

bool codegen::hasVectorForm(Operation *op) {
  auto isScalar = [](Type type) {
    return getPartType(type).isSignlessIntOrIndexOrFloat();
  };
  return llvm::all_of(op->getResultTypes(), isScalar) &&
         llvm::all_of(op->getOperandTypes(), isScalar) &&
         (isa<arith::ConstantOp, complex::ConstantOp, complex::CreateOp,
              complex::ReOp, complex::ImOp, complex::AddOp, complex::SubOp,
              complex::MulOp, complex::NegOp, complex::ConjOp>(op) ||
          (isa_and_nonnull<arith::ArithDialect, math::MathDialect>(
               op->getDialect()) &&
           op->hasTrait<OpTrait::Vectorizable>() && op->getNumResults() == 1));
}

bool codegen::isInBody(Value value) {
  return isa<linalg::LinalgOp, einrt::NestOp>(
      value.getParentBlock()->getParentOp());
}

SmallVector<Operand, 1> codegen::findReads(ValueRange values,
                                           ArrayRef<Operand> operands) {
  llvm::SmallSetVector<Value, 16> needed(values.begin(), values.end());
  for (size_t index = 0; index < needed.size(); ++index)
    if (Operation *op = needed[index].getDefiningOp();
        op && isInBody(needed[index]) && !isa<einrt::SumOp>(op))
      needed.insert_range(op->getOperands());
  return llvm::filter_to_vector<1>(operands, [&](const Operand &read) {
    return needed.contains(read.scalar);
  });
}
