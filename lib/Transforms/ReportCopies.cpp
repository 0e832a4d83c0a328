//===- ReportCopies.cpp - Remarks on copies -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Transforms/Passes.h"

#include "mlir/IR/AsmState.h"

namespace mlir::ein {
#define GEN_PASS_DEF_REPORTCOPIES
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static void report(ContiguousOp copy, ShapeContext &context, AsmState &names,
                   InFlightDiagnostic diagnostic) {
  diagnostic << "copy of ";
  if (std::optional<Shape> shape = context.getShape(copy)) {
    Extent bytes = context.getPool().product(*shape) *
                   getElementBytes(copy.getType().getElementType());
    diagnostic << describe(context, bytes, names) << " bytes";
  } else {
    diagnostic << "unknown size";
  }
  auto need = llvm::find_if_not(copy->getUses(), readsAnyLayout);
  if (need == copy->use_end()) {
    diagnostic << ", which no op needs";
    return;
  }
  diagnostic << ", needed by " << need->getOwner()->getName();
  diagnostic.attachNote(need->getOwner()->getLoc()) << "needed here";
}

namespace {
struct ReportCopies : ein::impl::ReportCopiesBase<ReportCopies> {
  using Base::Base;

  void runOnOperation() override {
    bool found = false;
    auto run = [&](FunctionOpInterface function) {
      ShapeContext context;
      AsmState names(function);
      return walkShapes(function, context, [&](Operation *op) {
        if (auto copy = dyn_cast<ContiguousOp>(op)) {
          found = true;
          report(copy, context, names,
                 asErrors ? emitError(op->getLoc()) : emitRemark(op->getLoc()));
        }
        return success();
      });
    };
    if (failed(forEachFunction(getOperation(), run)) || (found && asErrors))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
