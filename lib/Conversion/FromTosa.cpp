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

/// Converts the chosen ops with upstream's patterns. Upstream's own passes
/// would fold first, and TOSA's folds mistake casts, infinities and broadcasts.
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
    if (failed(runPipeline(inference, module)) ||
        failed(convertWithInfiniteSeeds(
            module, [&] { return convert(module, startsFromFiniteSeed); })) ||
        failed(convert(module, isTosa)))
      return signalPassFailure();
    module.walk([](tosa::ConstShapeOp op) {
      if (op->use_empty())
        op.erase();
    });
  }
};
} // namespace
