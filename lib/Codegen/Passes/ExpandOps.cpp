//===- ExpandOps.cpp - Upstream's expansions, without folding -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream has a pass for each expansion here, but those passes also fold ops,
// even of other dialects. The folds drop the rounding between two ops on
// `bf16`, and take `(a + b) - b` for `a` on complex numbers.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Transforms/Simplify.h"
#include "Transforms/Workarounds.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::ein {
#define GEN_PASS_DEF_EXPANDAFFINE
#define GEN_PASS_DEF_EXPANDARITH
#define GEN_PASS_DEF_EXPANDCOMPLEX
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
struct ExpandAffine : ein::impl::ExpandAffineBase<ExpandAffine> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateAffineToStdConversionPatterns(patterns);
    populateAffineToVectorConversionPatterns(patterns);
    affine::populateAffineExpandIndexOpsPatterns(patterns);
    ConversionTarget target(getContext());
    target.addLegalDialect<arith::ArithDialect, memref::MemRefDialect,
                           scf::SCFDialect, vector::VectorDialect>();
    if (failed(
            convertWithoutFolding(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
};

struct ExpandComplex : ein::impl::ExpandComplexBase<ExpandComplex> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateComplexToStandardConversionPatterns(patterns);
    ConversionTarget target(getContext());
    target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
    target.addLegalOp<complex::CreateOp, complex::ImOp, complex::ReOp>();
    if (failed(
            convertWithoutFolding(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
};

struct ExpandArith : ein::impl::ExpandArithBase<ExpandArith> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    expandRoundingModes(getOperation());
    roundIntegersOnce(getOperation());

    // Few CPUs compute in bf16, so each such op widens, computes and rounds.
    TypeConverter converter;
    SmallVector<Type> unsupported{BFloat16Type::get(context)};
    arith::populateEmulateUnsupportedFloatsConversions(
        converter, unsupported, Float32Type::get(context));
    RewritePatternSet emulation(context);
    arith::populateEmulateUnsupportedFloatsPatterns(emulation, converter);
    ConversionTarget target(*context);
    arith::populateEmulateUnsupportedFloatsLegality(target, converter);
    if (failed(convertWithoutFolding(getOperation(), target,
                                     std::move(emulation))))
      return signalPassFailure();

    RewritePatternSet expansions(context);
    arith::populateCeilFloorDivExpandOpsPatterns(expansions);
    arith::populateExpandBFloat16Patterns(expansions);
    walkAndApplyPatterns(getOperation(), std::move(expansions));
  }
};
} // namespace
