//===- InsertedOps.cpp - The ops that replace another ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/InsertedOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

SmallVector<Operation *> InsertedOps::list() const {
  SmallVector<Operation *> inserted;
  for (Operation *next = previous ? previous->getNextNode()
                                  : &op->getBlock()->front();
       next != op; next = next->getNextNode())
    next->walk([&](Operation *nested) { inserted.push_back(nested); });
  return inserted;
}

/// Adds the ops among `candidates` that produce a value, behind any casts and
/// branches.
static void findProducers(Value value, ArrayRef<Operation *> candidates,
                          SmallVectorImpl<Operation *> &producers) {
  Operation *producer = value.getDefiningOp();
  if (!llvm::is_contained(candidates, producer))
    return;
  if (auto cast = dyn_cast<tensor::CastOp>(producer))
    findProducers(cast.getSource(), candidates, producers);
  else if (auto branch = dyn_cast<scf::IfOp>(producer))
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      findProducers(yield.getOperand(0), candidates, producers);
  else
    producers.push_back(producer);
}

void InsertedOps::inheritAttributes(ValueRange replacements) const {
  if (op->getDiscardableAttrs().empty())
    return;
  SmallVector<Operation *> inserted = list();
  auto heirs = llvm::filter_to_vector(inserted, [](Operation *any) {
    auto structured = dyn_cast<linalg::LinalgOp>(any);
    return structured && structured.getNumReductionLoops() > 0;
  });
  if (heirs.empty())
    findProducers(replacements.front(), inserted, heirs);
  for (Operation *heir : heirs)
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      heir->setDiscardableAttr(attribute.getName(), attribute.getValue());
}
