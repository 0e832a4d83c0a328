//===- Attention.cpp - Recognizes long attentions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Attention.h"

#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::ein;

bool Scores::areLong() const {
  // Fewer than `kMinScores` scores take at most 8 MiB, and can be stored. The
  // rows and the columns must also each outnumber the summed terms by
  // `kMinLengthPerTerm`, which sets an attention apart from a dense layer.
  constexpr double kMinScores = 1 << 21, kMinLengthPerTerm = 4;
  auto isDynamic = [](const Shape &extents) {
    return llvm::any_of(extents,
                        [](Extent extent) { return !extent.getConstant(); });
  };
  // If all extents are dynamic, only the maximum that a softmax takes tells an
  // attention from a dense layer.
  if (isDynamic(rows) && isDynamic(columns))
    return !isDynamic(terms) || takesMaximum;
  auto estimate = [](const Shape &extents) {
    double count = 1;
    for (Extent extent : extents)
      count *= static_cast<double>(extent.estimate());
    return count;
  };
  return estimate(shape) >= kMinScores &&
         std::min(estimate(rows), estimate(columns)) >=
             kMinLengthPerTerm * estimate(terms);
}

/// Whether an einsum sums two tensors that have the same labels, as a variance
/// does. It reuses no element, and so counts as a reduction.
static bool multipliesRows(Operation *op) {
  auto einsum = dyn_cast<EinsumOp>(op);
  std::optional<Equation> equation = einsum && op->getNumOperands() == 2
                                         ? einsum.parseEquation()
                                         : std::nullopt;
  return equation && equation->inputs[0] == equation->inputs[1] &&
         equation->output.size() < equation->inputs[0].size();
}

static bool isProduct(Operation *op) {
  auto einsum = dyn_cast<EinsumOp>(op);
  return einsum && einsum.getInputs().size() == 2 &&
         einsum.getSemiring() == Semiring::PlusTimes && !multipliesRows(op);
}

static bool isReduction(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured ? structured.getNumReductionLoops() > 0
                    : isa<EinsumOp>(op) &&
                          (op->getNumOperands() != 2 || multipliesRows(op));
}

/// Whether an op may stand between the two products of an attention.
static bool passesScores(Operation *op) {
  return op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         isMemoryEffectFree(op) &&
         (isElementwiseOnTensors(op) || isReduction(op) ||
          isa<StridedViewOpInterface, ContiguousOp, linalg::LinalgOp>(op));
}

SetVector<Operation *> ein::findScoreOps(Operation *product) {
  if (!isProduct(product))
    return {};
  // A softmax with several masks has fewer than this many ops and views.
  constexpr size_t kMaxOps = 64;
  SetVector<Operation *> ops;
  ops.insert(product);
  bool endsInProduct = false;
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Operation *user : ops[next]->getUsers()) {
      endsInProduct |= isProduct(user);
      if (user->getBlock() == product->getBlock() && passesScores(user))
        ops.insert(user);
    }
    if (ops.size() > kMaxOps)
      return {};
  }
  return endsInProduct && llvm::any_of(ops, isReduction)
             ? ops
             : SetVector<Operation *>();
}

static bool takesMaximum(Operation *op) {
  if (auto einsum = dyn_cast<EinsumOp>(op))
    return einsum.getSemiring() == Semiring::MaxPlus ||
           einsum.getSemiring() == Semiring::Log;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && isReduction(op) &&
         llvm::any_of(*structured.getBlock(),
                      llvm::IsaPred<arith::MaxNumFOp, arith::MaximumFOp>);
}

SetVector<Operation *> ein::findLongScoreOps(Operation *product,
                                             ShapeContext &shapes) {
  SetVector<Operation *> ops = findScoreOps(product);
  if (ops.empty() || !llvm::all_of(product->getOperandTypes(),
                                   llvm::IsaPred<RankedTensorType>))
    return {};
  auto einsum = cast<EinsumOp>(product);
  Equation equation = einsum.expandEquation();
  Scores scores;
  scores.shape = shapes.getRankedShape(einsum);
  scores.takesMaximum = llvm::any_of(ops, takesMaximum);
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(shapes, equation, einsum.getInputs())) {
    if (!llvm::is_contained(equation.output, label))
      scores.terms.push_back(extent);
    else if (!llvm::is_contained(equation.inputs[1], label))
      scores.rows.push_back(extent);
    else if (!llvm::is_contained(equation.inputs[0], label))
      scores.columns.push_back(extent);
  }
  return scores.areLong() ? ops : SetVector<Operation *>();
}
