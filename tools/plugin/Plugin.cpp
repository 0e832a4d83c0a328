//===- Plugin.cpp - Dialects and passes for stock mlir-opt ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Compiler/Pipeline.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Einc", EINC_VERSION,
          [](DialectRegistry *registry) {
            ein::registerEinDialect(*registry);
            ein::registerBufferizationModels(*registry);
            ein::registerKernelVerifier(*registry);
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Einc", EINC_VERSION, ein::registerPasses};
}
