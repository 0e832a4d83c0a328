//===- WriteResultsInPlace.cpp - Results as arguments ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass converts the entry point to destination-passing style: the caller
// supplies a buffer for each result, and the function computes the result
// directly in that buffer where it can.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Revision.h"
#include "UpdateArguments.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ein {
#define GEN_PASS_DEF_WRITERESULTSINPLACE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Returns the allocation that holds `result` if the caller's buffer can
/// replace it, or null. It must come after `declaration`, where the shapes of
/// the caller's buffers are checked. Looking through casts is safe because copy
/// placement has already copied any result that is only a part of a buffer.
static memref::AllocOp getAllocation(Value result, Operation *declaration) {
  while (isa_and_nonnull<memref::CastOp, memref::ReinterpretCastOp>(
      result.getDefiningOp()))
    result = result.getDefiningOp()->getOperand(0);
  auto alloc = result.getDefiningOp<memref::AllocOp>();
  return alloc && declaration->isBeforeInBlock(alloc) ? alloc : nullptr;
}

/// Replaces each result of `function` by a trailing buffer argument, of rank 0
/// for a scalar. A result that cannot be computed in its buffer is copied
/// there. The signature attribute records which arguments are results.
static void writeResultsInPlace(func::FuncOp function) {
  Operation *declaration = *function.getOps<einrt::DeclareResultsOp>().begin();
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  size_t numInputs = function.getNumArguments();
  for (OpOperand &operand : terminator->getOpOperands()) {
    Value result = operand.get();
    Location loc = result.getLoc();
    auto type = dyn_cast<MemRefType>(result.getType());
    (void)function.insertArgument(
        function.getNumArguments(),
        type ? type : MemRefType::get({}, result.getType()), {}, loc);
    Value buffer = function.getArguments().back();
    if (!type) {
      memref::StoreOp::create(builder, loc, result, buffer);
    } else if (memref::AllocOp alloc = getAllocation(result, declaration)) {
      OpBuilder early(alloc);
      alloc.replaceAllUsesWith(buildRowMajorCast(
          early, loc, alloc.getType(), buffer, alloc.getMixedSizes()));
      alloc.erase();
    } else {
      linalg::CopyOp::create(builder, loc, result, buffer);
    }
  }
  terminator->setOperands({});
  function.removeResAttrsAttr();
  function.setType(builder.getFunctionType(function.getArgumentTypes(), {}));
  function->setAttr(kSignatureAttrName,
                    TypeAttr::get(builder.getFunctionType(
                        function.getArgumentTypes().take_front(numInputs),
                        function.getArgumentTypes().drop_front(numInputs))));
}

namespace {
struct WriteResultsInPlace
    : ein::impl::WriteResultsInPlaceBase<WriteResultsInPlace> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.getOps<einrt::DeclareResultsOp>().empty())
        continue;
      // Canonicalization can add blocks to a function that had only one, by
      // inlining an `scf.execute_region`.
      if (!function.getBody().hasOneBlock()) {
        function.front().back().emitError(
            "an entry point must be one block; use scf for control flow");
        return signalPassFailure();
      }
      size_t numInputs = function.getNumArguments();
      writeResultsInPlace(function);
      function->removeAttr(kUpdatesAttrName);
      // A guarded copy no longer shares a kernel with its neighbours.
      if (!hasOldPins(getOperation()))
        updateArgumentsInPlace(function, numInputs);
    }
  }
};
} // namespace
