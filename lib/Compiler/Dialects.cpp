//===- Dialects.cpp - The dialects that programs may use ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Dialects.h"
#include "Codegen/Passes.h"
#include "Compiler/Pipeline.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

void mlir::ein::registerOwnDialects(DialectRegistry &registry) {
  registerEinDialect(registry);
  registerBufferizationModels(registry);
  registerKernelVerifier(registry);
}

void mlir::ein::registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerOwnDialects(registry);
}
