//===- FromTosa.cpp - TOSA as `linalg`, `tensor` and `scf` ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Transforms/Simplify.h"
#include "Transforms/Utils.h"
#include "Transforms/Workarounds.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FROMTOSA
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static bool isTosa(Operation *op) {
  return isa_and_nonnull<tosa::TosaDialect>(op->getDialect());
}

/// Whether an op's fold is sound, and a conversion may depend on it. Zero
/// points and shifts must be constants of one element, and a resize of dynamic
/// extents has no conversion unless it does nothing.
static bool mustFold(Operation *op) {
  if (auto resize = dyn_cast<tosa::ResizeOp>(op))
    return resize.getType() == resize.getInput().getType();
  if (!isa<tosa::CastOp, tosa::ReshapeOp, tosa::SliceOp,
           tensor::FromElementsOp>(op))
    return false;
  auto type = cast<ShapedType>(op->getResult(0).getType());
  auto isBoolean = [](auto typed) {
    return getElementTypeOrSelf(typed).isInteger(1);
  };
  return type.hasStaticShape() && type.getNumElements() == 1 &&
         !isBoolean(type) && !isBoolean(op->getOperand(0));
}

static void foldParameters(ModuleOp module) {
  module.walk([](Operation *op) {
    IRRewriter rewriter(op);
    SmallVector<Value> results;
    if (mustFold(op) && succeeded(rewriter.tryFold(op, results)) &&
        !results.empty())
      rewriter.replaceOp(op, results);
  });
}

/// Converts the chosen ops with upstream's patterns. Upstream's own passes
/// would fold first, and some of TOSA's folds mistake casts, infinities and
/// broadcasts.
static LogicalResult convert(ModuleOp module, bool (*isChosen)(Operation *)) {
  MLIRContext *context = module.getContext();
  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  RewritePatternSet patterns(context);
  tosa::populateTosaDecomposeTransposeConv(context, patterns);
  tosa::populateTosaToSCFConversionPatterns(&patterns);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);

  // The patterns read a constant shape where it stands, and leave it unused.
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    return !isChosen(op) || isa<tosa::ConstShapeOp>(op);
  });
  return convertWithoutFolding(module, target, std::move(patterns));
}

namespace {
struct FromTosa : ein::impl::FromTosaBase<FromTosa> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!contains(module, isTosa))
      return markAllAnalysesPreserved();
    OpPassManager inference(ModuleOp::getOperationName());
    inference.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
    if (failed(runPipeline(inference, module)))
      return signalPassFailure();
    foldParameters(module);
    // Unused ops of other dialects may still have faults to report.
    eraseDeadOps(module, isTosa);
    if (failed(convertWithInfiniteSeeds(
            module, [&] { return convert(module, startsFromFiniteSeed); })) ||
        failed(convert(module, isTosa)))
      return signalPassFailure();
    eraseDeadOps(module, isTosa);
  }
};
} // namespace
