//===- CombineSums.cpp - Rewrites of sums of tensors ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CombineSums.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "ShapeRewrites.h"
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
      operation->inputs[0] == operation->inputs[1] ||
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
  SignedTerms terms, pending{{root->getResult(0), false, 0}};
  while (!pending.empty()) {
    SignedTerm term = pending.pop_back_val();
    Operation *op = term.tensor.getDefiningOp();
    if (op != root && !isPartialSum(op)) {
      terms.push_back(term);
      continue;
    }
    ScalarOperation addition = *matchPlainAddition(op);
    pending.push_back({op->getOperand(addition.inputs[1]),
                       term.isNegative != addition.isSubtraction(),
                       term.depth + 1});
    pending.push_back(
        {op->getOperand(addition.inputs[0]), term.isNegative, term.depth + 1});
  }
  return terms;
}

SignedTerm ein::buildSumOfTerms(const SignedTerms &terms, LabelSpace &space) {
  auto add = [&](SignedTerm lhs, SignedTerm rhs) {
    if (!lhs.tensor || (rhs.tensor && lhs.isNegative && !rhs.isNegative))
      std::swap(lhs, rhs);
    if (rhs.tensor)
      lhs.tensor = space.buildSum(lhs.tensor, rhs.tensor,
                                  lhs.isNegative != rhs.isNegative);
    --lhs.depth;
    return lhs;
  };
  SignedTerms pending;
  for (SignedTerm term : terms) {
    while (!pending.empty() && pending.back().depth == term.depth)
      term = add(pending.pop_back_val(), term);
    pending.push_back(term);
  }
  return llvm::getSingleElement(pending);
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
  Value sum = joinPaddedTerms(terms, context, root), old = root->getResult(0);
  if (!sum && !hasChanged)
    return;
  LabelSpace space(context, root);
  if (!sum) {
    SignedTerm whole = buildSumOfTerms(terms, space);
    assert(!whole.isNegative && "expected the first term to be added");
    sum = whole.tensor;
  }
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
    auto rewrite = [&](Operation *op, ShapeContext &context) {
      if (mayCombineTerms(op))
        combineTerms(op, context);
      return success();
    };
    if (failed(rewriteWithShapes(getOperation(), rewrite)))
      signalPassFailure();
  }
};
} // namespace
