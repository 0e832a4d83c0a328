//===- ExpandMath.cpp - Math functions as vector arithmetic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/ElementaryFunctions.h"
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

/// Expands the exponential of a vector of `f64`, for which upstream has no
/// polynomial, to within about one unit in the last place. It writes `x` as
/// `n * log(2) + r`, and multiplies Taylor's series of `exp(r)` by `2^n`.
static LogicalResult expandWideExp(math::ExpOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type || !type.getElementType().isF64() || type.getNumElements() == 1)
    return rewriter.notifyMatchFailure(op, "not a vector of several f64");
  // Beyond these arguments the result is 0 or infinite.
  constexpr double kLeast = -745.2, kMost = 710;
  // The first part of log(2) has so few bits that its product with n is exact.
  constexpr double kLog2High = 0x1.62e42fee00000p-1,
                   kLog2Low = 0x1.a39ef35793c76p-33;
  // Adding this rounds a number to an integer, and leaves that in the lowest
  // bits with the bias of an exponent.
  constexpr double kRounder = 0x1.8p52 + 1023;
  constexpr int64_t kMantissaBits = 52;
  // The next term of the series is below 2^-57 where |r| <= log(2) / 2.
  constexpr int kDegree = 13;
  static_assert(kDegree % 4 == 1, "the terms are taken in fours");

  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto constant = [&](double value) -> Value {
    return arith::ConstantOp::create(builder,
                                     DenseElementsAttr::get(type, value));
  };
  auto fma = [&](Value lhs, Value rhs, double added) -> Value {
    return math::FmaOp::create(builder, lhs, rhs, constant(added));
  };
  auto subtract = [&](Value lhs, Value rhs) -> Value {
    return arith::SubFOp::create(builder, lhs, rhs);
  };
  auto isBeyond = [&](arith::CmpFPredicate side, double bound) -> Value {
    return arith::CmpFOp::create(builder, side, op.getOperand(),
                                 constant(bound));
  };
  // Lanes that vanish compute exp(0), since underflow is slow on some CPUs.
  Value zero = constant(0), rounder = constant(kRounder),
        vanishes = isBeyond(arith::CmpFPredicate::OLT, kLeast),
        overflows = isBeyond(arith::CmpFPredicate::OGT, kMost);
  Value x = arith::SelectOp::create(builder, overflows, constant(kMost),
                                    op.getOperand());
  x = arith::SelectOp::create(builder, vanishes, zero, x);
  Value n = subtract(fma(x, constant(llvm::numbers::log2e), kRounder), rounder);
  Value r = math::FmaOp::create(builder, n, constant(-kLog2High), x);
  r = math::FmaOp::create(builder, n, constant(-kLog2Low), r);

  // The terms from r^2 on are added in a tree, as in Estrin's scheme. With
  // Horner's, the CPU would mostly wait for the previous step.
  SmallVector<Value> terms;
  double factorial = 1;
  for (int power = 2; power < kDegree; power += 2) {
    double even = factorial * power;
    factorial = even * (power + 1);
    terms.push_back(fma(r, constant(1 / factorial), 1 / even));
  }
  Value square = arith::MulFOp::create(builder, r, r),
        fourth = arith::MulFOp::create(builder, square, square), result;
  while (!terms.empty()) {
    Value higher = terms.pop_back_val();
    Value pair =
        math::FmaOp::create(builder, higher, square, terms.pop_back_val());
    result = result ? math::FmaOp::create(builder, result, fourth, pair) : pair;
  }
  result = arith::AddFOp::create(
      builder, math::FmaOp::create(builder, result, square, r), constant(1));

  // 2^n may not be a normal number, so it is applied in two halves.
  Value half = fma(n, constant(0.5), kRounder),
        rest = arith::AddFOp::create(
            builder, subtract(n, subtract(half, rounder)), rounder);
  VectorType bits = type.clone(builder.getI64Type());
  Value distance = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(bits, kMantissaBits));
  for (Value exponent : {half, rest}) {
    Value power = arith::ShLIOp::create(
        builder, arith::BitcastOp::create(builder, bits, exponent), distance);
    result = arith::MulFOp::create(
        builder, result, arith::BitcastOp::create(builder, type, power));
  }
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, zero, result);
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
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<scf::SCFDialect>();
  }

  void runOnOperation() override {
    ein::keepSignOfErf(getOperation());
    ein::codegen::shortenRoundingToBytes(getOperation());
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
    patterns.add(testClass<math::IsInfOp, llvm::fcInf>)
        .add(testClass<math::IsNormalOp, llvm::fcNormal>)
        .add(expandWideExp);
    populateMathF32ExpansionPatterns(patterns, [](StringRef) { return true; });
    // Only these three functions become polynomials. Upstream's approximations
    // of the others are far from libm's results on some inputs.
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained({"math.erf", "math.exp", "math.tanh"}, name);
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
