//===- MergeEinsums.cpp - One einsum from several -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MergeEinsums.h"
#include "ShapeRewrites.h"
#include "Transforms/Passes.h"

namespace mlir::ein {
#define GEN_PASS_DEF_MERGEEINSUMS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

std::optional<Product> Product::get(EinsumOp op) {
  // A merged einsum would obey neither a path nor what an attribute marks.
  std::optional<Equation> equation =
      op && !op.getPath() && op->getDiscardableAttrs().empty()
          ? op.parseEquation()
          : std::nullopt;
  return equation ? std::optional(
                        Product{*equation, op.getInputs(), op.getSemiring()})
                  : std::nullopt;
}

EinsumOp Product::build(OpBuilder &builder, Location loc,
                        ShapeContext &context) const {
  auto op = EinsumOp::create(builder, loc, equation, inputs, semiring);
  (void)context.evaluate(op);
  op->getResult(0).setType(context.getSharpestType(op));
  return op;
}

bool Product::hasDiagonal(size_t operand) const {
  const Labels &labels = equation.inputs[operand];
  return DenseSet<Label>(labels.begin(), labels.end()).size() < labels.size();
}

namespace {
struct MergeEinsums : ein::impl::MergeEinsumsBase<MergeEinsums> {
  using Base::Base;

  void runOnOperation() override {
    if (!contains(getOperation(), llvm::IsaPred<EinsumOp>))
      return markAllAnalysesPreserved();
    auto run = [&](FunctionOpInterface function) {
      MergedOps replaced;
      auto rewrite = [&](Operation *any, ShapeContext &context) {
        auto op = dyn_cast<EinsumOp>(any);
        if (!op || replaced.contains(op))
          return success();
        while (EinsumOp merged =
                   reassociate ? mergeProducer(op, context, replaced) : nullptr)
          op = merged;
        mergeSiblings(op, context, replaced);
        return success();
      };
      return rewriteWithShapes(function, rewrite);
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
