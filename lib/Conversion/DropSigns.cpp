//===- DropSigns.cpp - Making all integers signless -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/Ein/Signs.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DROPSIGNS
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static bool hasSign(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer && !integer.isSignless();
}

static bool definesValueWithSign(Operation *op) {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return llvm::any_of(function.getArgumentTypes(), hasSign);
  return llvm::any_of(op->getResultTypes(), hasSign);
}

static void markUnsigned(FunctionOpInterface function) {
  auto mark = UnitAttr::get(function.getContext());
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      function.setArgAttr(index, kUnsignedAttrName, mark);
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      function.setResultAttr(index, kUnsignedAttrName, mark);
}

static void replaceTypes(ModuleOp module) {
  using Replaced = std::pair<Attribute, WalkResult>;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) { return dropSign(type); });
  // A number in an attribute is a parameter, whose type its op prescribes.
  replacer.addReplacement(
      [](IntegerAttr number) { return Replaced(number, WalkResult::skip()); });
  replacer.addReplacement([](DenseIntElementsAttr elements) {
    return Replaced(elements.bitcast(dropSign(elements.getElementType())),
                    WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

namespace {
struct DropSigns : ein::impl::DropSignsBase<DropSigns> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!contains(module, definesValueWithSign))
      return markAllAnalysesPreserved();
    module.walk(markUnsigned);
    replaceTypes(module);
    module.walk([](Operation *op) {
      if (isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op) &&
          op->getOperandTypes() == op->getResultTypes())
        IRRewriter(op).replaceOp(op, op->getOperands());
    });
  }
};
} // namespace
