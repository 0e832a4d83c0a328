//===- Bufferize.cpp - Bufferization without hidden copies ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "PrepareBufferization.h"
#include "Transforms/Passes.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ein {
#define GEN_PASS_DEF_BUFFERIZE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

/// Reports an op on tensors that cannot be bufferized. Upstream would fail
/// without saying on which op.
static WalkResult checkBufferizable(Operation *op) {
  if (isa<BufferizableOpInterface>(op) || !hasTensorSemantics(op))
    return WalkResult::advance();
  return op->emitOpError("cannot be lowered to native code");
}

namespace {
struct Bufferize : ein::impl::BufferizeBase<Bufferize> {
  using Base::Base;

  void runOnOperation() override {
    prepareBufferization(getOperation());
    if (getOperation()->walk(checkBufferizable).wasInterrupted())
      return signalPassFailure();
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
      // A copy into a part of a buffer is always allowed, since that is how a
      // concat, a pad or an `insert_slice` is computed.
      if (forbidCopies && !to.getDefiningOp<memref::SubViewOp>())
        return emitError(loc,
                         "bufferization needs a copy that was not planned");
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      return signalPassFailure();
    eraseEmptyCopies(getOperation());
    eraseDeadOps(getOperation());
  }
};
} // namespace
