//===- OrderContractions.cpp - Einsums in pairs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShapeRewrites.h"
#include "StepBuilder.h"
#include "Support/Limits.h"
#include "Transforms/InsertedOps.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/DebugLog.h"

namespace mlir::ein {
#define GEN_PASS_DEF_ORDERCONTRACTIONS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

#define DEBUG_TYPE "ein-order-contractions"

using namespace mlir;
using namespace mlir::ein;

/// Replaces an einsum by the steps of its contraction order, each of one or two
/// operands. An einsum that is already a single step is left as it is.
static LogicalResult order(EinsumOp op, ShapeContext &context,
                           uint64_t memoryLimit) {
  // The search for an order may take as long as this many runs would repay.
  constexpr double kLikelyRuns = 100;
  std::optional<Equation> equation = op.parseEquation();
  if (!equation || op.getInputs().size() == 1)
    return success();
  Network network{dropBroadcastAxes(context, *equation, op.getInputs()), {}};
  if (op.getInputs().size() == 2 &&
      llvm::equal(network.equation.inputs, getSharedLabels(network.equation),
                  std::not_fn(sumsAlone)))
    return success();
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(context, *equation, op.getInputs())) {
    network.extents[label] =
        static_cast<double>(std::max<int64_t>(extent.estimate(), 1));
    if (!extent.getConstant())
      network.dynamic.push_back(label);
  }
  int64_t bytes =
      getElementBytes(getAccumulatorType(op.getType().getElementType()));
  double maxElements =
      memoryLimit
          ? static_cast<double>(std::max<uint64_t>(memoryLimit / bytes, 1))
          : INFINITY;
  ContractionPath given;
  if (ArrayAttr path = op.getPathAttr())
    given = *EinsumOp::parsePath(path, op.getInputs().size());
  ContractionOrder order =
      findContractionOrder(network, {maxElements, given, kLikelyRuns});
  ContractionTree tree(network, order, maxElements);
  LDBG() << tree.steps.size() << " steps in " << tree.repeats.back()
         << " slices take " << tree.getWork() << " multiply-adds for " << op;
  for (const ContractionTree::PairStep &step : tree.steps)
    if (llvm::size(step.labels) > kMaxRank)
      return op.emitError("an intermediate of rank ")
             << step.labels.size() << " is over the limit of rank " << kMaxRank;
  if (std::optional<std::string> warning =
          tree.describeExcess(maxElements, bytes))
    emitWarning(op.getLoc(), *warning);
  InsertedOps inserted(op);
  op.replaceAllUsesWith(
      StepBuilder(op, network.equation, tree, order.slices, context).build());
  for (Operation *step : inserted.list())
    if (isa<EinsumOp>(step))
      step->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return success();
}

namespace {
struct OrderContractions : ein::impl::OrderContractionsBase<OrderContractions> {
  using Base::Base;

  void runOnOperation() override {
    if (!contains(getOperation(), llvm::IsaPred<EinsumOp>))
      return markAllAnalysesPreserved();
    auto rewrite = [&](Operation *op, ShapeContext &context) {
      auto einsum = dyn_cast<EinsumOp>(op);
      return einsum ? order(einsum, context, memoryLimit) : success();
    };
    if (failed(rewriteWithShapes(getOperation(), rewrite)))
      signalPassFailure();
  }
};
} // namespace
