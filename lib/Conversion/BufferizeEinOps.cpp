//===- BufferizeEinOps.cpp - One-Shot Bufferize on ein ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is bufferized by lowering it where it stands, so that there is one
// lowering. The driver then bufferizes the new ops in place, which is safe
// because each of them writes only a tensor of its own.
//
//===----------------------------------------------------------------------===//

#include "BufferizeEinOps.h"
#include "LowerOp.h"
#include "Transforms/ExpandNamedEinsums.h"
#include "Transforms/InsertedOps.h"
#include "Transforms/UpstreamChecks.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

static LogicalResult lowerInPlace(Operation *op, RewriterBase &rewriter) {
  ShapeContext context;
  if (failed(context.evaluate(op)))
    return op->emitError(context.getError().value_or(""));
  if (!context.getOpenQuestion().empty())
    return op->emitError(context.getOpenQuestion());
  if (failed(checkLowerable(op, context)))
    return failure();

  InsertedOps inserted(op);
  OpBuilder builder(op);
  Location loc = op->getLoc();
  ExtentBuilder extents(context, builder, loc);
  for (const Requirement &requirement : context.getRequirements()) {
    auto check = einrt::AssertOp::create(builder, loc, extents, requirement);
    buildUpstreamAssert(check);
    check.erase();
  }
  ShapeContext::DefiningScope defining(context, op);
  auto named = dyn_cast<NamedEinsumOp>(op);
  Value result = castTensor(builder, loc,
                            named ? expandNamedEinsum(named, context)
                                  : lowerEinOp(op, context),
                            op->getResult(0).getType());
  inserted.inheritAttributes(result);
  if (OpBuilder::Listener *driver = rewriter.getListener())
    for (Operation *added : inserted.list())
      driver->notifyOperationInserted(added, /*previous=*/{});
  rewriter.replaceOp(op, result);
  return success();
}

namespace {
template <typename Op>
struct LoweringModel
    : BufferizableOpInterface::ExternalModel<LoweringModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  /// An op that may keep the order of its elements may return its operand.
  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &) const {
    if (operand.getOperandNumber() > 0 ||
        isa<EinsumOp, BroadcastOp, ContiguousOp>(op))
      return {};
    return {{op->getResult(0), BufferRelation::Unknown, /*isDefinite=*/false}};
  }

  /// The result holds data, although the op writes to none of its operands.
  bool resultBufferizesToMemoryWrite(Operation *, OpResult,
                                     const AnalysisState &) const {
    return true;
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &,
                          BufferizationState &) const {
    return lowerInPlace(op, rewriter);
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<LoweringModel<Ops>>(context), ...);
}

void ein::registerLoweringModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EinDialect *) {
    attachModels<
#define GET_OP_LIST
#include "Dialect/Ein/EinOps.cpp.inc"
        >(*context);
    context->loadDialect<cf::ControlFlowDialect, einrt::EinRTDialect,
                         linalg::LinalgDialect, scf::SCFDialect>();
  });
}
