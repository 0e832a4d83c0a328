//===- FromTosa.cpp - TOSA as `linalg`, `tensor` and `scf` ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Transforms/Utils.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FROMTOSA
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static void buildConversions(OpPassManager &manager) {
  manager.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  tosa::addTosaToLinalgPasses(manager, {}, {},
                              /*validationOptions=*/std::nullopt);
  manager.addNestedPass<func::FuncOp>(createTosaToTensorPass());
  manager.addNestedPass<func::FuncOp>(
      createTosaToArithPass({/*includeApplyRescale=*/true}));
}

namespace {
struct FromTosa : ein::impl::FromTosaBase<FromTosa> {
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager manager(ModuleOp::getOperationName());
    buildConversions(manager);
    manager.getDependentDialects(registry);
  }

  void runOnOperation() override {
    // Upstream's TOSA passes also canonicalize, which can erase an op before
    // its checks are inserted. So they run only on a module with TOSA ops.
    if (!contains(getOperation(), [](Operation *op) {
          return isa_and_nonnull<tosa::TosaDialect>(op->getDialect());
        }))
      return;
    OpPassManager manager(ModuleOp::getOperationName());
    buildConversions(manager);
    if (failed(runPipeline(manager, getOperation())))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};
} // namespace
