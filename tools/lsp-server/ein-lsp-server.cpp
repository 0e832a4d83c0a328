//===- ein-lsp-server.cpp - The language server ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Pipeline.h"
#include "Tools.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int mlir::ein::languageServerMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::ein::registerDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
