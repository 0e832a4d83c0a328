//===- BufferizeViews.cpp - Strided views of buffers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BufferizeEinOps.h"
#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

namespace {
/// Bufferizes `einrt.view` to a `memref.reinterpret_cast` of its source. The
/// view only aliases that buffer, and neither reads nor writes it, so it never
/// needs a copy.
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

  /// Returns the type of the view's buffer. A view without an offset is
  /// row-major; any other has a dynamic offset and dynamic strides.
  static MemRefType getType(einrt::ViewOp view) {
    return cast<MemRefType>(
        view.getOffset()
            ? getMemRefTypeWithFullyDynamicLayout(view.getType())
            : getMemRefTypeWithStaticIdentityLayout(view.getType()));
  }
};
} // namespace

void ein::registerBufferizationModels(DialectRegistry &registry) {
  registerLoweringModels(registry);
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
