//===- GroupBytes.cpp - Products of bytes as products of words ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/KernelEditor.h"
#include "Passes/PassSupport.h"
#include "Problem/Words.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ein {
#define GEN_PASS_DEF_GROUPBYTES
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Views a row-major buffer of bytes as a list of words of some type.
static Value viewAsWords(OpBuilder &builder, Location loc, Value bytes,
                         Type word) {
  Value count = arith::ConstantIndexOp::create(builder, loc, 1),
        zero = arith::ConstantIndexOp::create(builder, loc, 0);
  for (OpFoldResult size : memref::getMixedSizes(builder, loc, bytes))
    count = builder.createOrFold<arith::MulIOp>(
        loc, count, getValueOrCreateConstantIndexOp(builder, loc, size));
  Value list = memref::ReinterpretCastOp::create(
      builder, loc,
      MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()), bytes,
      builder.getIndexAttr(0), ArrayRef<OpFoldResult>{count},
      ArrayRef<OpFoldResult>{builder.getIndexAttr(1)});
  count = builder.createOrFold<arith::DivUIOp>(
      loc, count,
      arith::ConstantIndexOp::create(builder, loc, getElementBytes(word)));
  return memref::ViewOp::create(builder, loc,
                                MemRefType::get({ShapedType::kDynamic}, word),
                                list, zero, count);
}

static SmallVector<Kernel, 1> group(einrt::CallOp call, Kernel kernel,
                                    const Machine &machine, bool allowsPairs) {
  auto getWords = [&](Value buffer, Type word) {
    OpBuilder builder(call);
    // A buffer that the kernel also writes gets no second view, which would
    // hide that the read depends on the write.
    bool isWritten = llvm::any_of(kernel.nests, [&](const Problem &nest) {
      return nest.writes.front().buffer == buffer;
    });
    return isWritten
               ? Value()
               : viewAsWords(builder, call.getLoc(),
                             KernelEditor::getPassedValue(buffer, call), word);
  };
  bool hasChanged = false;
  for (Problem &nest : kernel.nests) {
    if (std::optional<Grouping> grouping =
            findGrouping(nest, machine, allowsPairs)) {
      groupIntoWords(nest, *grouping, getWords);
      hasChanged = true;
    }
  }
  return SmallVector<Kernel, 1>(hasChanged, kernel);
}

namespace {
struct GroupBytes : ein::impl::GroupBytesBase<GroupBytes> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Machine> machine = getMachine(getOperation(), cpu);
    if (failed(machine))
      return signalPassFailure();
    auto multipliesIntegers = [](einrt::CallOp, einrt::KernelOp kernel) {
      return contains(kernel, [](Operation *op) {
        auto sum = dyn_cast<einrt::SumOp>(op);
        return sum && sum.getType().isInteger() && sum.findUpdate();
      });
    };
    bool allowsPairs = !pinsFourBytes(getOperation());
    FailureOr<bool> hasChanged =
        KernelEditor(getOperation())
            .run("byte_product", multipliesIntegers,
                 [&](einrt::CallOp call, Kernel kernel) {
                   return group(call, std::move(kernel), *machine, allowsPairs);
                 });
    if (failed(hasChanged))
      signalPassFailure();
    else if (!*hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
