// Puts Einc's passes into another compiler's pipeline, on IR without `ein` ops.

#include "Conversion/Passes.h"
#include "Dialect/Ein/EinOps.h"
#include "Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: use-passes FILE.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  ein::registerEinDialect(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);

  PassManager manager(&context);
  ein::buildOptimizePipeline(manager);
  manager.addPass(ein::createLowerToLinalg());
  manager.addPass(createCSEPass());
  if (!module || failed(manager.run(*module)))
    return 1;
  module->print(llvm::outs());
}
