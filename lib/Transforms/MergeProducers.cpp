//===- MergeProducers.cpp - Reassociates chains of einsums ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "Analysis/Attention.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "MergeEinsums.h"
#include "StepBuilder.h"

#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "ein-merge-einsums"

using namespace mlir;
using namespace mlir::ein;

/// Returns the multiply-adds of the best order, if each dynamic extent is
/// `scale` times its estimate.
static double getWork(ShapeContext &context, const Product &product,
                      double scale) {
  Network network{dropBroadcastAxes(context, product.equation, product.inputs),
                  {}};
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(context, product.equation, product.inputs))
    network.extents[label] = std::max(static_cast<double>(extent.estimate()) *
                                          (extent.getConstant() ? 1 : scale),
                                      1.0);
  return ContractionTree(network, findContractionOrder(network)).getWork();
}

/// The program's own order is kept unless another is clearly better for the
/// likely sizes. That one must not be worse for far smaller or larger sizes
/// either.
static bool gains(ShapeContext &context, const Product &merged,
                  const Product &outer, const Product &inner) {
  constexpr double kClearGain = 0.8, kFarLarger = 16;
  return llvm::all_of(ArrayRef<double>{1, 0, kFarLarger}, [&](double scale) {
    return getWork(context, merged, scale) <=
           (scale == 1 ? kClearGain : 1) * (getWork(context, outer, scale) +
                                            getWork(context, inner, scale));
  });
}

/// Puts the operands of `inner` in the place of the operand that it computes.
static Product substitute(Product outer, size_t operand, const Product &inner) {
  assert(inner.equation.output.size() ==
             outer.equation.inputs[operand].size() &&
         "expected the inner result to have the operand's rank");
  Label unused = outer.equation.getUnusedLabel();
  DenseMap<Label, Label> names;
  for (auto [own, name] :
       llvm::zip(inner.equation.output, outer.equation.inputs[operand]))
    names[own] = name;
  outer.equation.inputs.erase(outer.equation.inputs.begin() + operand);
  outer.inputs.erase(outer.inputs.begin() + operand);
  for (Labels labels : inner.equation.inputs) {
    for (Label &label : labels)
      label = names.contains(label) ? names[label] : names[label] = unused--;
    outer.equation.inputs.push_back(labels);
  }
  outer.inputs.append(inner.inputs);
  return outer;
}

EinsumOp ein::mergeProducer(EinsumOp op, ShapeContext &context,
                            MergedOps &replaced) {
  // The order of this many operands is found exactly, and in microseconds.
  constexpr size_t kMaxOperands = 8;
  std::optional<Product> outer = Product::get(op);
  for (size_t operand = 0; outer && operand < outer->inputs.size(); ++operand) {
    auto producer = outer->inputs[operand].getDefiningOp<EinsumOp>();
    // Inside a diagonal, the producer's extents of 1 would no longer broadcast.
    if (!producer || producer->getBlock() != op->getBlock() ||
        outer->hasDiagonal(operand) ||
        llvm::count_if(producer->getUsers(), [&](Operation *user) {
          return !replaced.contains(user);
        }) != 1)
      continue;
    std::optional<Product> inner = Product::get(producer);
    if (!inner || inner->semiring != outer->semiring ||
        outer->inputs.size() + inner->inputs.size() > kMaxOperands + 1)
      continue;
    Product merged = substitute(*outer, operand, *inner);
    if (!gains(context, merged, *outer, *inner)) {
      LDBG() << "no order is clearly cheaper with operand " << operand
             << " merged into " << op;
      continue;
    }
    // A long attention keeps its order. If its queries come from another one, a
    // few likely positions would favor multiplying those values by the keys,
    // which takes memory that is quadratic in the length.
    if (!findLongScoreOps(op, context).empty())
      break;
    OpBuilder builder(op);
    EinsumOp result = merged.build(builder, op.getLoc(), context);
    op.replaceAllUsesWith(
        castTensor(builder, op.getLoc(), result, op.getType()));
    replaced.insert(op);
    replaced.insert(producer);
    return result;
  }
  return {};
}
