//===- AccumulateSums.cpp - One buffer for a sum of products --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Fusion would join all additions of a sum into one op, which needs each term
// in a buffer of its own. An addition that updates one of its operands is not
// fused into the next, and becomes the epilogue of the product that it adds.
//
//===----------------------------------------------------------------------===//

#include "LabelSpace.h"
#include "Machine/TypicalCaches.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ein {
#define GEN_PASS_DEF_ACCUMULATESUMS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
/// The products whose results nothing reads but through one tensor.
struct FeedingProducts {
  int64_t count = 0;
  /// The likely elements of their largest factor.
  double largestFactor = 0;
};

class SumAccumulator {
public:
  void run(FunctionOpInterface function);

private:
  double estimateSize(Value tensor);
  void visit(Operation *op);
  OpOperand *findAccumulator(linalg::GenericOp op) const;

  /// It evaluates no op, and only gives dynamic extents their likely values.
  ShapeContext context;
  DenseMap<Value, FeedingProducts> feeding;
  /// For each tensor, the next op that passes its products on.
  DenseMap<Value, Operation *> next;
  /// The operands that additions of products can update.
  llvm::MapVector<Operation *, OpOperand *> accumulators;
};
} // namespace

double SumAccumulator::estimateSize(Value tensor) {
  double count = 1;
  for (Extent extent : context.getShape(tensor).value_or(Shape()))
    count *= static_cast<double>(extent.estimate());
  return count;
}

/// Whether a tensor is all of a `linalg` op's result, in its order.
static bool isWholeBuffer(Value tensor) {
  if (auto view = tensor.getDefiningOp<einrt::ViewOp>();
      view && !view.getOffset())
    tensor = view.getSource();
  return tensor.getDefiningOp<linalg::LinalgOp>();
}

/// If an op adds two tensors that products feed, returns the one to update.
/// That is the one with more products, so the other's need not be stored.
OpOperand *SumAccumulator::findAccumulator(linalg::GenericOp op) const {
  auto addition = ScalarOperation::get(op);
  auto count = [&](Value input) {
    return next.lookup(input) == op ? feeding.lookup(input).count : 0;
  };
  if (!addition || !addition->isAdditionOrSubtraction() ||
      op.getNumDpsInputs() != 2 || !llvm::all_of(op.getInputs(), count))
    return nullptr;
  OpOperand *best = nullptr;
  for (OpOperand *input : op.getDpsInputOperands())
    if (isWholeBuffer(input->get()) &&
        input->get().getType() == op.getResult(0).getType() &&
        op.getMatchingIndexingMap(input).isIdentity() &&
        (!best || count(input->get()) > count(best->get())))
      best = input;
  return best;
}

void SumAccumulator::visit(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  FeedingProducts products;
  if (auto sum = dyn_cast<linalg::LinalgOp>(op);
      sum && sum.getNumReductionLoops() > 0) {
    products.count = sum.getNumDpsInputs() == 2;
    for (Value factor : sum.getDpsInputs())
      products.largestFactor =
          std::max(products.largestFactor, estimateSize(factor));
  } else if (isElementwiseGeneric(op) || isa<einrt::ViewOp>(op)) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value input = operand.get();
      if (!feeding.contains(input) || !input.hasOneUse() ||
          input.getParentBlock() != op->getBlock() ||
          estimateSize(input) != estimateSize(op->getResult(0)))
        continue;
      next[input] = op;
      products.count += feeding[input].count;
      products.largestFactor =
          std::max(products.largestFactor, feeding[input].largestFactor);
    }
    if (OpOperand *updated = generic ? findAccumulator(generic) : nullptr)
      accumulators[op] = updated;
  }
  if (products.count > 0)
    feeding[op->getResult(0)] = products;
}

/// Makes an input the destination of its op.
static void updateInPlace(OpOperand *input) {
  auto op = cast<linalg::GenericOp>(input->getOwner());
  Block &body = *op.getBlock();
  unsigned index = input->getOperandNumber();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.erase(maps.begin() + index);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  body.getArgument(index).replaceAllUsesWith(body.getArguments().back());
  body.eraseArgument(index);
  op.getDpsInitOperand(0)->set(input->get());
  op.getInputsMutable().erase(index);
}

void SumAccumulator::run(FunctionOpInterface function) {
  // Each kernel of a chain needs a buffer of its own. A sum that fits in L2, or
  // is this many times larger than its factors, gains more from a chain, which
  // never stores it whole.
  constexpr double kMinBytes = kTypicalLevel2Bytes / 2.0, kMaxGrowth = 4;
  function.walk([&](Operation *op) { visit(op); });
  SmallVector<OpOperand *> chosen;
  for (auto [op, input] : accumulators) {
    Value end = op->getResult(0);
    bool goesOn = false;
    while (Operation *user = next.lookup(end)) {
      goesOn |= accumulators.contains(user);
      end = user->getResult(0);
    }
    double size = estimateSize(end);
    bool isReturned = llvm::any_of(end.getUsers(), [](Operation *user) {
      return user->hasTrait<OpTrait::ReturnLike>();
    });
    // The last addition is left to fuse with any elementwise op after it.
    bool isFused = !goesOn && isa_and_nonnull<linalg::GenericOp>(
                                  next.lookup(op->getResult(0)));
    bool isSmall =
        cast<ShapedType>(end.getType()).hasStaticShape() &&
        size * getElementBytes(getElementTypeOrSelf(end)) < kMinBytes;
    if (!isFused && !isSmall &&
        (isReturned || size < kMaxGrowth * feeding[end].largestFactor))
      chosen.push_back(input);
  }
  llvm::for_each(chosen, updateInPlace);
}

namespace {
struct AccumulateSums : ein::impl::AccumulateSumsBase<AccumulateSums> {
  void runOnOperation() override {
    if (hasOldPins(getOperation()))
      return markAllAnalysesPreserved();
    (void)forEachFunction(getOperation(), [](FunctionOpInterface function) {
      SumAccumulator().run(function);
      return success();
    });
  }
};
} // namespace
