//===- Registration.cpp - Registration through MLIR's C API ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Dialects.h"
#include "Compiler/Pipeline.h"
#include "Dialect/Ein/EinOps.h"
#include "einc/dialect.h"

#include "mlir/CAPI/Registration.h"

#include <mutex>

using namespace mlir;
using namespace mlir::ein;

/// MLIR's macro for this function would register the dialect without its
/// external models.
MlirDialectHandle mlirGetDialectHandle__ein__() {
  static const MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        registerOwnDialects(*unwrap(registry));
      },
      [](MlirContext context) {
        DialectRegistry registry;
        registerOwnDialects(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<EinDialect>());
      },
      [] { return wrap(StringRef(EinDialect::getDialectNamespace())); }};
  return {&hooks};
}

void mlirRegisterEinPasses() {
  static std::once_flag once;
  std::call_once(once, registerPasses);
}
