//===- my-opt.cpp - The optimizer driver ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Pipeline.h"
#include "Tools.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int mlir::ein::optMain(int argc, char **argv) {
  mlir::registerAllPasses();
  mlir::ein::registerPasses();
  mlir::DialectRegistry registry;
  mlir::ein::registerDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Einc's optimizer driver\n", registry));
}
