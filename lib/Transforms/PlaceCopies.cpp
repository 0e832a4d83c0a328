//===- PlaceCopies.cpp - Decides where data is copied ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/Rewrites.h"
#include "Relayout.h"
#include "Transforms/Passes.h"

#include "llvm/Support/DebugLog.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DROPCOPIES
#define GEN_PASS_DEF_PLACECOPIES
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

#define DEBUG_TYPE "ein-place-copies"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// Decides in one forward walk which operands must be copied. A later op never
/// revisits a decision, except to merge copies, so the time is linear.
class CopyPlacer : public ShapeWalker {
public:
  explicit CopyPlacer(ShapeContext &context)
      : ShapeWalker(context), layouts(context), relayout(context, layouts) {}

private:
  /// A reshape of a copy, and the chain of views from an ancestor to that copy.
  struct Descendant {
    Operation *reshape;
    SmallVector<Operation *> chain;
  };

  LogicalResult visit(Operation *op) override;
  void visitView(StridedViewOpInterface op);
  void visitEinsum(EinsumOp op);
  void giveRowMajorSource(Operation *view);
  Value getRowMajor(Value value);
  Value getCopy(Value value);
  Value replay(Value source, ArrayRef<Operation *> chain);
  Value rewriteProducer(Value value);
  void shareCopies(Operation *reshape);
  int64_t estimateSize(Value value) {
    return context.getPool().product(context.getRankedShape(value)).estimate();
  }

  Layouts layouts;
  Relayout relayout;
  DenseMap<Value, Value> rowMajor;
  DenseMap<Value, SmallVector<Descendant, 1>> descendants;
};
} // namespace

Value CopyPlacer::getCopy(Value value) {
  LDBG() << "copying " << value;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return relayout.record(
      ContiguousOp::create(builder, value.getLoc(), value.getType(), value));
}

Value CopyPlacer::rewriteProducer(Value value) {
  Value result = relayout.rewriteProducer(value);
  if (!result)
    return {};
  LDBG() << "the producer now writes row-major: " << result;
  value.replaceAllUsesWith(result);
  // Splitting a view's axes may give a reshape that is not provably a view.
  for (Value operand :
       layouts.get(result).root.getDefiningOp()->getOperands()) {
    if (auto transpose = operand.getDefiningOp<TransposeOp>())
      operand = transpose.getInput();
    if (relayout.pending.contains(operand.getDefiningOp()))
      giveRowMajorSource(operand.getDefiningOp());
  }
  return result;
}

Value CopyPlacer::getRowMajor(Value value) {
  if (layouts.isWhole(value))
    return value;
  if (Value known = rowMajor.lookup(value))
    return known;
  if (auto cast = value.getDefiningOp<tensor::CastOp>();
      cast && !cast.getType().hasRank())
    return replay(getRowMajor(cast.getSource()), cast.getOperation());
  if (Value rewritten = rewriteProducer(value))
    return rewritten;
  return rowMajor[value] = getCopy(value);
}

/// Repeats a chain of views, the last one first, on another source.
Value CopyPlacer::replay(Value source, ArrayRef<Operation *> chain) {
  assert(!chain.empty() && "expected a view to repeat");
  for (Operation *view : llvm::reverse(chain)) {
    OpBuilder builder(chain.front());
    Operation *clone = builder.clone(*view);
    clone->setOperand(0, source);
    source = relayout.record(clone);
  }
  return source;
}

/// If several parts of a view, such as its slices, are each copied, replaces
/// those copies by one of the whole view. It does so only once that moves no
/// more data.
void CopyPlacer::shareCopies(Operation *reshape) {
  auto copy = reshape->getOperand(0).getDefiningOp<ContiguousOp>();
  if (!copy || !llvm::all_of(reshape->getUses(), readsAnyLayout))
    return;
  constexpr size_t kMaxLength = 8;
  SmallVector<Operation *> chain;
  Value ancestor = copy.getInput();
  while (chain.size() < kMaxLength &&
         ancestor.getDefiningOp<StridedViewOpInterface>()) {
    chain.push_back(ancestor.getDefiningOp());
    ancestor = chain.back()->getOperand(0);
    if (ancestor.hasOneUse() || layouts.isWhole(ancestor))
      continue;
    std::optional<Layout> layout = Layout::getRowMajor(
        context.getRankedShape(ancestor), context.constant(0));
    for (Operation *view : llvm::reverse(chain))
      layout = layout ? cast<StridedViewOpInterface>(view).inferLayout(context,
                                                                       *layout)
                      : std::nullopt;
    if (!layout || !layout->isDense())
      continue;

    SmallVector<Descendant, 1> &parts = descendants[ancestor];
    parts.push_back({reshape, chain});
    int64_t copied = 0;
    for (const Descendant &part : parts)
      copied += estimateSize(part.reshape->getResult(0));
    if (!rowMajor.contains(ancestor) &&
        (parts.size() == 1 || copied < estimateSize(ancestor)))
      return;
    LDBG() << parts.size() << " parts share one copy of " << ancestor;
    Value shared = rowMajor.lookup(ancestor);
    if (!shared)
      shared = rowMajor[ancestor] = getCopy(ancestor);
    for (Descendant &part : std::exchange(parts, {}))
      part.reshape->setOperand(0, replay(shared, part.chain));
    return;
  }
}

void CopyPlacer::giveRowMajorSource(Operation *view) {
  relayout.pending.erase(view);
  Value source = getRowMajor(view->getOperand(0));
  view->setOperand(0, source);
  (void)layouts.update(cast<StridedViewOpInterface>(view));
  shareCopies(view);
}

void CopyPlacer::visitView(StridedViewOpInterface op) {
  if (succeeded(layouts.update(op)))
    return;
  // The first choice is to have the producer write the layout that the reshape
  // needs, which serves every user. Failing that, einsums may absorb the
  // reshape.
  if (!rewriteProducer(op->getOperand(0)) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<EinsumOp>))
    relayout.pending.insert(op);
  else
    giveRowMajorSource(op);
}

void CopyPlacer::visitEinsum(EinsumOp op) {
  auto getPending = [&](unsigned operand) {
    Operation *producer = op.getInputs()[operand].getDefiningOp();
    return relayout.pending.contains(producer) ? producer : nullptr;
  };
  auto operands = llvm::seq<unsigned>(op.getInputs().size());
  for (unsigned operand : operands)
    if (getPending(operand))
      if (EinsumOp split = relayout.absorbReshape(op, operand))
        op = split;
  for (unsigned operand : operands)
    if (Operation *reshape = getPending(operand))
      giveRowMajorSource(reshape);
}

LogicalResult CopyPlacer::visit(Operation *op) {
  auto view = dyn_cast<StridedViewOpInterface>(op);
  if (view)
    visitView(view);
  else if (auto einsum = dyn_cast<EinsumOp>(op))
    visitEinsum(einsum);
  else
    for (OpOperand &operand : op->getOpOperands())
      if (!readsAnyLayout(operand) && !layouts.isWhole(operand.get()))
        operand.set(getRowMajor(operand.get()));
  return success();
}

static void dropCopies(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](ContiguousOp op) {
    rewriter.setInsertionPoint(op);
    replaceWithCast(rewriter, op, op.getInput());
  });
}

namespace {
struct DropCopies : ein::impl::DropCopiesBase<DropCopies> {
  void runOnOperation() override {
    if (!contains(getOperation(), llvm::IsaPred<ContiguousOp>))
      return markAllAnalysesPreserved();
    dropCopies(getOperation());
  }
};

struct PlaceCopies : ein::impl::PlaceCopiesBase<PlaceCopies> {
  void runOnOperation() override {
    auto run = [](FunctionOpInterface function) {
      dropCopies(function);
      ShapeContext context;
      LogicalResult status = CopyPlacer(context).walk(function);
      eraseDeadOps(function);
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
