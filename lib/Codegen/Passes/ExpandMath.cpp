//===- ExpandMath.cpp - Math functions as vector arithmetic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/ElementaryFunctions.h"
#include "Passes/Powers.h"
#include "Passes/RoundToBytes.h"
#include "Transforms/Workarounds.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ein {
#define GEN_PASS_DEF_EXPANDMATH
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Applies patterns to some ops and to those that the patterns create, and
/// leaves the rest of the module alone.
static void apply(ArrayRef<Operation *> ops, RewritePatternSet patterns) {
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

template <typename Op, llvm::FPClassTest Classes>
static LogicalResult testClass(Op op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::IsFPClass>(op, op.getType(),
                                               op.getOperand(), Classes);
  return success();
}

/// Replaces `math.fma` by a multiply-add that LLVM may leave unfused. On a CPU
/// without the instruction, fusing would take a call of libm for each lane.
static void loosen(math::FmaOp op) {
  IRRewriter rewriter(op);
  rewriter.replaceOpWithNewOp<LLVM::FMulAddOp>(op, op.getA(), op.getB(),
                                               op.getC());
}

namespace {
struct ExpandMath : ein::impl::ExpandMathBase<ExpandMath> {
  void runOnOperation() override {
    ein::keepSignOfErf(getOperation());
    ein::codegen::shortenRoundingToBytes(getOperation());
    ein::codegen::guardIntegerPowers(getOperation());
    DenseSet<Operation *> exact;
    getOperation().walk([&](math::FmaOp op) { exact.insert(op); });
    ein::codegen::expandElementaryFunctions(getOperation());
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa_and_nonnull<math::MathDialect>(op->getDialect()) &&
          !isa<math::FmaOp>(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    RewritePatternSet patterns(&getContext());
    ein::populateSoundMathPatterns(patterns);
    ein::codegen::populateConstantPowerPatterns(patterns);
    patterns.add(testClass<math::IsInfOp, llvm::fcInf>)
        .add(testClass<math::IsNormalOp, llvm::fcNormal>)
        .add(ein::codegen::expandExponential);
    populateMathF32ExpansionPatterns(patterns, [](StringRef) { return true; });
    // Only these two functions become polynomials. Upstream's approximations
    // of the others are far from libm's results on some inputs.
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained({"math.erf", "math.tanh"}, name);
    });
    apply(ops, std::move(patterns));
    getOperation().walk([&](math::FmaOp op) {
      if (!exact.contains(op))
        loosen(op);
    });

    // LLVM has no intrinsics for these functions, so what remains of them
    // becomes calls of libm.
    ops.clear();
    getOperation().walk([&](Operation *op) {
      if (isa<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
              math::ErfOp, math::ErfcOp, math::ExpM1Op, math::Log1pOp>(op))
        ops.push_back(op);
    });
    RewritePatternSet calls(&getContext());
    populateMathToLibmConversionPatterns(calls);
    apply(ops, std::move(calls));
  }
};
} // namespace
