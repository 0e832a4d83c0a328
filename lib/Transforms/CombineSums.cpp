//===- CombineSums.cpp - Rewrites of sums of tensors ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CombineSums.h"
#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein {
#define GEN_PASS_DEF_COMBINESUMS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Matches the sum or the difference of two tensors of the result's shape.
static std::optional<ScalarOperation> matchPlainAddition(Operation *op) {
  auto operation = ScalarOperation::get(op);
  if (!operation || !operation->isAdditionOrSubtraction() ||
      !isEinElement(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return !generic || llvm::all_equal(generic.getIndexingMapsArray())
             ? operation
             : std::nullopt;
}

/// Whether an op is an addition whose result only a further addition reads.
static bool isPartialSum(Operation *op) {
  return matchPlainAddition(op) && op->hasOneUse() &&
         op->user_begin()->getBlock() == op->getBlock() &&
         matchPlainAddition(*op->user_begin());
}

/// Lists the terms of a whole sum from left to right, or none for another op.
static SignedTerms getTerms(Operation *root) {
  if (!matchPlainAddition(root) || isPartialSum(root))
    return {};
  SignedTerms terms, pending{{root->getResult(0), false}};
  while (!pending.empty()) {
    SignedTerm term = pending.pop_back_val();
    Operation *op = term.tensor.getDefiningOp();
    if (op != root && !isPartialSum(op)) {
      terms.push_back(term);
      continue;
    }
    ScalarOperation addition = *matchPlainAddition(op);
    pending.push_back({op->getOperand(addition.inputs[1]),
                       term.isNegative != addition.isSubtraction()});
    pending.push_back({op->getOperand(addition.inputs[0]), term.isNegative});
  }
  return terms;
}

static bool mayCombineTerms(Operation *root) {
  return llvm::count_if(getTerms(root), [](const SignedTerm &term) {
           return mayBeScaledProduct(term.tensor) ||
                  isPaddedWithZeros(term.tensor);
         }) > 1;
}

static void combineTerms(Operation *root, ShapeContext &context) {
  SignedTerms terms = getTerms(root);
  bool hasChanged = factorProducts(terms, context, root);
  while (joinPaddedTerms(terms, context, root))
    hasChanged = true;
  if (!hasChanged)
    return;
  assert(!terms.front().isNegative && "expected the first term to be added");
  LabelSpace space(context, root);
  Value sum = terms.front().tensor, old = root->getResult(0);
  for (const SignedTerm &term : llvm::drop_begin(terms))
    sum = space.buildSum(sum, term.tensor, term.isNegative);
  sum = castTensor(space.builder, root->getLoc(), sum, old.getType());
  context.setShape(sum, context.getRankedShape(old));
  old.replaceAllUsesWith(sum);
}

namespace {
struct CombineSums : ein::impl::CombineSumsBase<CombineSums> {
  void runOnOperation() override {
    if (hasOldPins(getOperation()) ||
        !contains(getOperation(), mayCombineTerms))
      return markAllAnalysesPreserved();
    auto run = [&](FunctionOpInterface function) {
      ShapeContext context;
      LogicalResult status = walkShapes(function, context, [&](Operation *op) {
        if (mayCombineTerms(op))
          combineTerms(op, context);
        return success();
      });
      eraseDeadOps(function);
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
