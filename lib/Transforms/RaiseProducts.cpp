//===- RaiseProducts.cpp - Sums of broadcast products as einsums ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Scalars.h"
#include "LabelSpace.h"
#include "ShapeRewrites.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein {
#define GEN_PASS_DEF_RAISEPRODUCTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

using GroupedFactors = SmallVector<GroupedTensor>;

/// Below this many products, another kernel's launch costs more than it saves.
constexpr double kMinProducts = 4096;

/// The semiring of an einsum that may be rewritten, or of a `linalg.reduce`
/// that takes a maximum or a minimum.
static std::optional<Semiring> getSemiringOf(Operation *op) {
  if (!isa<EinsumOp, linalg::ReduceOp>(op) || op->getNumResults() != 1 ||
      !op->getDiscardableAttrs().empty() ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return std::nullopt;
  if (auto einsum = dyn_cast<EinsumOp>(op))
    return einsum.getPath() ? std::nullopt
                            : std::optional(einsum.getSemiring());
  Block &body = *cast<linalg::ReduceOp>(op).getBlock();
  Operation *addition = body.back().getOperand(0).getDefiningOp();
  std::optional<Semiring> semiring = matchAddition(addition);
  Type element = body.getArgument(0).getType();
  if (!semiring || semiring == Semiring::PlusTimes ||
      semiring == Semiring::Product || !isEinElement(element) ||
      body.getOperations().size() != 2 || addition != &body.front() ||
      !llvm::all_of(body.getArguments(),
                    [&](Value scalar) {
                      return llvm::is_contained(addition->getOperands(),
                                                scalar);
                    }) ||
      !isFilledWithSemiringZero(op->getOperand(1), element, *semiring))
    return std::nullopt;
  return semiring;
}

/// Matches the elementwise product of two tensors in a semiring. A product of
/// halves is rounded, which an einsum would not do.
static std::optional<ScalarOperation> matchMultiplication(Value tensor,
                                                          Semiring semiring) {
  Type element = getElementTypeOrSelf(tensor);
  auto operation = ScalarOperation::get(tensor.getDefiningOp());
  return operation && multipliesScalars(operation->scalar, semiring) &&
                 getAccumulatorType(element) == element
             ? operation
             : std::nullopt;
}

/// Whether an op reads a product or a broadcast. This needs no shapes.
static bool mayHideFactors(Operation *op) {
  std::optional<Semiring> semiring = getSemiringOf(op);
  return semiring && llvm::any_of(op->getOperands(), [&](Value input) {
           for (; isRearrangement(input.getDefiningOp());
                input = input.getDefiningOp()->getOperand(0))
             if (input.getDefiningOp<BroadcastOp>())
               return true;
           return matchMultiplication(input, *semiring).has_value();
         });
}

namespace {
/// Finds the factors of one sum.
class ProductRaiser {
public:
  ProductRaiser(ShapeContext &context, Operation *op, Semiring semiring)
      : space(context, op), op(op), semiring(semiring),
        result(space.addTensor(op->getResult(0))) {}

  void run(bool reassociate);

private:
  GroupedFactors getTwoFactors(const GroupedTensor &product);
  bool outgrows(ArrayRef<GroupedTensor> factors) const;
  GroupedFactors expandOuterProduct(const GroupedTensor &tensor, int depth);
  GroupedFactors splitTerms(const GroupedTensor &source);
  Labels getSummed() const {
    return subtractLabels(space.getLabels(operands), space.getLabels(result));
  }
  bool replace(ArrayRef<GroupedTensor> factors);

  LabelSpace space;
  Operation *op;
  Semiring semiring;
  GroupedTensor result;
  GroupedFactors operands;
};
} // namespace

/// Returns the sources of a product's factors, or none for any other tensor.
GroupedFactors ProductRaiser::getTwoFactors(const GroupedTensor &product) {
  GroupedFactors factors;
  if (auto multiplication = matchMultiplication(product.tensor, semiring))
    if (std::optional<GroupedFactors> inputs = space.getOperands(product))
      for (unsigned input : multiplication->inputs)
        factors.push_back(space.getSource((*inputs)[input]));
  return factors;
}

/// Whether a product is far larger than each of its factors.
bool ProductRaiser::outgrows(ArrayRef<GroupedTensor> factors) const {
  constexpr double kMinGrowth = 4;
  double size = space.estimate(space.getLabels(factors));
  return size >= kMinProducts &&
         llvm::all_of(factors, [&](const GroupedTensor &factor) {
           return size >= kMinGrowth * space.estimate(space.getLabels(factor));
         });
}

/// Returns the factors of a product that outgrows them, or else the tensor.
GroupedFactors ProductRaiser::expandOuterProduct(const GroupedTensor &tensor,
                                                 int depth) {
  GroupedFactors factors;
  if (depth > 0)
    for (const GroupedTensor &factor : getTwoFactors(tensor))
      factors.append(expandOuterProduct(factor, depth - 1));
  return outgrows(factors) ? factors : GroupedFactors{tensor};
}

/// Returns the two factors of a sum's terms, if an einsum of them would form
/// those very terms. It would not if a summed label is in one factor only.
GroupedFactors ProductRaiser::splitTerms(const GroupedTensor &source) {
  GroupedFactors factors = getTwoFactors(source);
  Labels summed = getSummed();
  auto hasSums = [&](const GroupedTensor &factor) {
    return subtractLabels(summed, space.getLabels(factor)).empty();
  };
  // Terms that are stored anyway are not formed again. The maximum of scores
  // and their mask stays a reduction, as the rest of a softmax expects.
  bool isWanted = outgrows(factors) ||
                  (semiring == Semiring::PlusTimes &&
                   isOnlyViewOf(operands.front().tensor, source.tensor));
  return isWanted && !summed.empty() && llvm::all_of(factors, hasSums)
             ? factors
             : GroupedFactors();
}

/// Replaces the op by an einsum of the factors, which is broadcast along any
/// label that they all lack. Returns false if that is a summed one.
bool ProductRaiser::replace(ArrayRef<GroupedTensor> factors) {
  Labels present = space.getLabels(factors);
  if (factors.empty() || !subtractLabels(getSummed(), present).empty() ||
      !space.canBuild(space.getLabels(operands)))
    return false;
  auto inputs = llvm::map_to_vector(factors, [&](const GroupedTensor &factor) {
    return space.buildSplit(factor);
  });
  SplitTensor einsum = space.buildEinsum(
      inputs, intersectLabels(space.getLabels(result), present), semiring);
  // A sum of integers may wrap, and then a maximum does not distribute over it.
  // A path keeps the einsum from being merged with others and ordered anew.
  if (semiring != Semiring::PlusTimes && factors.size() > operands.size() &&
      getElementTypeOrSelf(result.tensor).isInteger())
    einsum.tensor.getDefiningOp<EinsumOp>().setPathAttr(
        space.builder.getArrayAttr(space.builder.getDenseI64ArrayAttr({0, 1})));
  result.tensor.replaceAllUsesWith(space.buildJoined(einsum, result));
  return true;
}

void ProductRaiser::run(bool reassociate) {
  // Products are opened this many levels deep, into at most eight factors.
  constexpr int kMaxDepth = 3;
  operands = space.getOperands(result).value_or(GroupedFactors());
  GroupedFactors sources, expanded;
  for (const GroupedTensor &operand : operands)
    sources.push_back(space.getSource(operand));
  if (reassociate && semiring == Semiring::PlusTimes)
    for (const GroupedTensor &source : sources)
      expanded.append(expandOuterProduct(source, kMaxDepth));
  if (expanded.size() > sources.size() && replace(expanded))
    return;
  if (sources.size() == 1 && replace(splitTerms(sources.front())))
    return;
  // A broadcast result may need a copy, which a small einsum would not repay.
  if (isa<EinsumOp>(op) &&
      space.estimate(space.getLabels(operands)) >= kMinProducts &&
      !subtractLabels(space.getLabels(result), space.getLabels(sources))
           .empty())
    replace(sources);
}

namespace {
struct RaiseProducts : ein::impl::RaiseProductsBase<RaiseProducts> {
  using Base::Base;

  void runOnOperation() override {
    if (hasOldPins(getOperation()) || !contains(getOperation(), mayHideFactors))
      return markAllAnalysesPreserved();
    auto rewrite = [&](Operation *op, ShapeContext &context) {
      if (mayHideFactors(op))
        ProductRaiser(context, op, *getSemiringOf(op)).run(reassociate);
      return success();
    };
    if (failed(rewriteWithShapes(getOperation(), rewrite)))
      signalPassFailure();
  }
};
} // namespace
