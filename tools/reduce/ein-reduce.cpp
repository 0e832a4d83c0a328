//===- ein-reduce.cpp - The test case reducer -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is mlir-reduce with Einc's dialects and passes. On its own, that only
// erases ops without users. The patterns here also take an op out of the middle
// of a computation, together with all that only it needs.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Pipeline.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Reducer/ReductionPatternInterface.h"
#include "mlir/Tools/mlir-reduce/MlirReduceMain.h"

using namespace mlir;

/// Returns a tensor of ones, or null if the type has no such constant.
static TypedAttr getOnes(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return {};
  return Builder(type.getContext()).getOneAttr(type);
}

/// Replaces an op by one of its operands, or by ones if `operand` is past the
/// last. Then erases the earlier ops of its block that have become dead.
static void bypass(RewriterBase &rewriter, Operation *op, unsigned operand) {
  rewriter.setInsertionPoint(op);
  Value replacement =
      operand < op->getNumOperands()
          ? op->getOperand(operand)
          : arith::ConstantOp::create(rewriter, op->getLoc(),
                                      getOnes(op->getResult(0).getType()));
  Operation *previous = op->getPrevNode();
  rewriter.replaceOp(op, replacement);
  while (previous)
    if (Operation *earlier = std::exchange(previous, previous->getPrevNode());
        isOpTriviallyDead(earlier))
      rewriter.eraseOp(earlier);
}

namespace {
/// Bypasses an op if the program stays interesting without it.
class BypassOp : public RewritePattern {
public:
  BypassOp(MLIRContext *context, Tester &tester)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        tester(tester) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() != 1 || op->hasTrait<OpTrait::ConstantLike>())
      return rewriter.notifyMatchFailure(op, "nothing simpler can replace it");
    Type type = op->getResult(0).getType();
    for (unsigned operand : llvm::seq(op->getNumOperands() + 1)) {
      bool fits = operand < op->getNumOperands()
                      ? op->getOperand(operand).getType() == type
                      : getOnes(type) != nullptr;
      if (fits && staysInteresting(op, operand)) {
        bypass(rewriter, op, operand);
        return success();
      }
    }
    return rewriter.notifyMatchFailure(op, "the test needs this op");
  }

private:
  bool staysInteresting(Operation *op, unsigned operand) const {
    Operation *root = op;
    while (root->getParentOp())
      root = root->getParentOp();
    IRMapping clones;
    OwningOpRef<ModuleOp> trial = cast<ModuleOp>(root->clone(clones));
    IRRewriter rewriter(op->getContext());
    bypass(rewriter, clones.lookup(op), operand);
    return tester.isInteresting(*trial).first == Tester::Interestingness::True;
  }

  Tester &tester;
};

struct EinReductions : DialectReductionPatternInterface {
  explicit EinReductions(Dialect *dialect)
      : DialectReductionPatternInterface(dialect) {}

  void populateReductionPatterns(RewritePatternSet &) const override {}
  void populateReductionPatternsWithTester(RewritePatternSet &patterns,
                                           Tester &tester) const override {
    patterns.add<BypassOp>(patterns.getContext(), tester);
  }
};
} // namespace

int main(int argc, char **argv) {
  registerAllPasses();
  ein::registerPasses();
  DialectRegistry registry;
  ein::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<arith::ArithDialect>();
  context.getOrLoadDialect<ein::EinDialect>()->addInterfaces<EinReductions>();
  return failed(mlirReduceMain(argc, argv, context));
}
