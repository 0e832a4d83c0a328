//===- Bufferize.cpp - Bufferization without hidden copies ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ein {
#define GEN_PASS_DEF_BUFFERIZE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

namespace {
struct ViewModel
    : BufferizableOpInterface::ExternalModel<ViewModel, einrt::ViewOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return false;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }
  AliasingValueList getAliasingValues(Operation *op, OpOperand &,
                                      const AnalysisState &) const {
    return {{op->getResult(0), BufferRelation::Unknown}};
  }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(getType(cast<einrt::ViewOp>(op)));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto view = cast<einrt::ViewOp>(op);
    FailureOr<Value> source =
        getBuffer(rewriter, view.getSource(), options, state);
    if (failed(source))
      return failure();
    if (!cast<MemRefType>(source->getType()).getLayout().isIdentity())
      return op->emitError(
          "cannot take a view of a buffer that is not row-major");
    MemRefType type = getType(view);
    SmallVector<OpFoldResult> sizes(view.getSizes());
    for (auto [size, extent] : llvm::zip(sizes, type.getShape()))
      if (ShapedType::isStatic(extent))
        size = rewriter.getIndexAttr(extent);
    Value result =
        view.getOffset()
            ? memref::ReinterpretCastOp::create(
                  rewriter, op->getLoc(), type, *source,
                  OpFoldResult(view.getOffset()), sizes,
                  SmallVector<OpFoldResult>(view.getStrides()))
            : buildRowMajorCast(rewriter, op->getLoc(), type, *source, sizes);
    replaceOpWithBufferizedValues(rewriter, op, result);
    return success();
  }

  static MemRefType getType(einrt::ViewOp view) {
    return cast<MemRefType>(
        view.getOffset()
            ? getMemRefTypeWithFullyDynamicLayout(view.getType())
            : getMemRefTypeWithStaticIdentityLayout(view.getType()));
  }
};
} // namespace

void ein::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, einrt::EinRTDialect *) {
    einrt::ViewOp::attachInterface<ViewModel>(*context);
  });
}

Value ein::buildRowMajorCast(OpBuilder &builder, Location loc, MemRefType type,
                             Value source, ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> strides(sizes.size());
  Value stride = arith::ConstantIndexOp::create(builder, loc, 1);
  SmallVector<int64_t> known = type.getStridesAndOffset().first;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = ShapedType::isStatic(known[axis])
                        ? OpFoldResult(builder.getIndexAttr(known[axis]))
                        : stride;
    stride = builder.createOrFold<arith::MulIOp>(
        loc, stride,
        getValueOrCreateConstantIndexOp(builder, loc, sizes[axis]));
  }
  return memref::ReinterpretCastOp::create(
      builder, loc, type, source, builder.getIndexAttr(0), sizes, strides);
}

static void sinkReductions(ModuleOp module) {
  SmallVector<Operation *> reductions;
  module.walk([&](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() > 0 && op->hasOneUse() &&
        isMemoryEffectFree(op))
      reductions.push_back(op);
  });
  for (Operation *op : reductions) {
    auto user = dyn_cast<linalg::LinalgOp>(*op->user_begin());
    if (user && user->getBlock() == op->getBlock() &&
        user.getNumReductionLoops() == 0)
      op->moveBefore(user);
  }
}

/// Ops that shared a `linalg.fill` would copy it, and ops that shared a
/// `tensor.empty` would take turns in one buffer.
static void privatizeDestination(OpOperand &destination) {
  Operation *producer = destination.get().getDefiningOp();
  OpBuilder builder(destination.getOwner());
  if (auto empty = dyn_cast_or_null<tensor::EmptyOp>(producer)) {
    destination.set(AllocTensorOp::create(
        builder, empty.getLoc(), empty.getType(), empty.getDynamicSizes()));
  } else if (auto alloc = dyn_cast_or_null<AllocTensorOp>(producer);
             alloc && !alloc.getCopy()) {
    destination.set(builder.clone(*alloc)->getResult(0));
  } else if (isa_and_nonnull<linalg::FillOp, tensor::CastOp>(producer)) {
    Operation *clone = builder.clone(*producer);
    destination.set(clone->getResult(0));
    privatizeDestination(clone->getOpOperands().back());
  }
}

static void prepare(ModuleOp module) {
  sinkReductions(module);
  module.walk([](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      auto structured = dyn_cast<DestinationStyleOpInterface>(op);
      bool isDestination = structured && structured.isDpsInit(&operand);
      if (isDestination
              ? !isa<linalg::FillOp>(op) || !op->use_empty()
              : isa_and_nonnull<tensor::EmptyOp>(operand.get().getDefiningOp()))
        privatizeDestination(operand);
    }
  });
  eraseDeadOps(module);
  for (auto function : module.getOps<func::FuncOp>())
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (isa<TensorType>(type) && !function.isExternal())
        function.setArgAttr(index, BufferizationDialect::kWritableAttrName,
                            BoolAttr::get(module.getContext(), false));
}

namespace {
struct Bufferize : ein::impl::BufferizeBase<Bufferize> {
  using Base::Base;

  void runOnOperation() override {
    prepare(getOperation());
    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.unknownTypeConverterFn = [](TensorType type, Attribute,
                                        const BufferizationOptions &) {
      return getMemRefTypeWithStaticIdentityLayout(type);
    };
    options.memCpyFn = [&](OpBuilder &builder, Location loc, Value from,
                           Value to) -> LogicalResult {
      // Filling a part of a buffer is what a concat, pad or insert_slice asks
      // for.
      if (forbidCopies && !to.getDefiningOp<memref::SubViewOp>())
        return emitError(loc,
                         "bufferization needs a copy that was not planned");
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      signalPassFailure();
  }
};
} // namespace
