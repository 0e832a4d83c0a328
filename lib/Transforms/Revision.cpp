//===- Revision.cpp - Keeping the kernels that pins were made for ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Revision.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ein;

constexpr llvm::StringLiteral kRevisionAttrName = "revision";
constexpr int64_t kRevision = 1;

bool ein::hasOldPins(ModuleOp module) {
  return llvm::any_of(module.getOps<einrt::KernelOp>(), [](einrt::KernelOp op) {
    return op.getPlan() && !op->hasAttr(kRevisionAttrName);
  });
}

void ein::setRevision(Operation *kernel) {
  kernel->setAttr(kRevisionAttrName,
                  Builder(kernel).getI64IntegerAttr(kRevision));
}
