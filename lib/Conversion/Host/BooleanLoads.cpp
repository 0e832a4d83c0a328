//===- BooleanLoads.cpp - Reads booleans as NumPy does --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BooleanLoads.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

static void loadWholeByte(LLVM::LoadOp op) {
  if (!op.getType().isInteger(1))
    return;
  IRRewriter rewriter(op);
  Type byte = rewriter.getI8Type();
  Value loaded =
      LLVM::LoadOp::create(rewriter, op.getLoc(), byte, op.getAddr());
  rewriter.replaceOpWithNewOp<LLVM::ICmpOp>(
      op, LLVM::ICmpPredicate::ne, loaded,
      LLVM::ZeroOp::create(rewriter, op.getLoc(), byte));
}

void ein::loadBooleansAsBytes(ModuleOp module) { module.walk(loadWholeByte); }
