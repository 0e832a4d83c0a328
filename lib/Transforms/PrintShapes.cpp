//===- PrintShapes.cpp - Shows the symbolic analysis ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Transforms/Passes.h"

#include "mlir/IR/AsmState.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PRINTSHAPES
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static LogicalResult printShapes(FunctionOpInterface function) {
  ShapeContext context;
  AsmState names(function);
  return walkShapes(function, context, [&](Operation *op) {
    for (Value result : op->getResults()) {
      if (std::optional<Shape> shape = context.getShape(result))
        emitRemark(op->getLoc(), "shape ") << describe(context, *shape, names);
      if (std::optional<Shape> elements = context.getElements(result);
          elements && !op->hasTrait<OpTrait::ConstantLike>())
        emitRemark(op->getLoc(), "value ")
            << describe(context, *elements, names);
    }
    return success();
  });
}

namespace {
struct PrintShapes : ein::impl::PrintShapesBase<PrintShapes> {
  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), printShapes)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
