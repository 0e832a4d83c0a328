//===- ImportFuzzer.cpp - Fuzzes an importer ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Any bytes give a diagnostic, or a module that verifies. The build names the
// importer as EINC_IMPORTER.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Import/Onnx.h"
#include "Import/Operations.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A new context takes far longer than an import, but one only ever grows.
  constexpr int kRunsPerContext = 200;
  static std::unique_ptr<MLIRContext> context;
  static int runs = 0;
  if (runs++ % kRunsPerContext == 0) {
    DialectRegistry registry;
    ein::registerEinDialect(registry);
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
  }
  std::string errors;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    errors += diagnostic.str();
  });
  OwningOpRef<ModuleOp> module = ein::EINC_IMPORTER(
      llvm::toStringRef(ArrayRef(data, size)), "fuzzed", *context);
  if (module ? failed(verify(*module)) : errors.empty()) {
    llvm::errs() << errors << "\n";
    std::abort();
  }
  return 0;
}
