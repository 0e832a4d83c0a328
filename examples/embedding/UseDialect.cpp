// Builds `ein` ops in another MLIR project, and optimizes them.

#include "Dialect/Ein/EinOps.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

int main() {
  MLIRContext context;
  context.loadDialect<ein::EinDialect, func::FuncDialect>();
  ImplicitLocOpBuilder builder(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getLoc());
  builder.setInsertionPointToStart(module->getBody());

  Type matrix = RankedTensorType::get({4, 4}, builder.getF32Type());
  auto function = func::FuncOp::create(builder, "gram",
                                       builder.getFunctionType(matrix, matrix));
  builder.setInsertionPointToStart(function.addEntryBlock());
  Value x = function.getArgument(0);
  Value turned =
      ein::TransposeOp::create(builder, matrix, x, ArrayRef<int64_t>{1, 0});
  Value copy = ein::ContiguousOp::create(builder, matrix, turned);
  Value gram = ein::EinsumOp::create(builder, matrix, "ik,kj->ij",
                                     ValueRange{copy, x}, ArrayAttr());
  func::ReturnOp::create(builder, gram);

  PassManager manager(&context);
  ein::buildOptimizePipeline(manager);
  if (failed(manager.run(*module)))
    return 1;
  module->print(llvm::outs());
}
