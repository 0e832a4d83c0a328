//===- GroupBytes.cpp - Products of bytes as products of words ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/ImageWidener.h"
#include "Passes/KernelEditor.h"
#include "Passes/PassSupport.h"
#include "Problem/BitFields.h"
#include "Problem/Words.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ein {
#define GEN_PASS_DEF_GROUPBYTES
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns whether the kernel has changed.
static bool group(Kernel &kernel, const Machine &machine, bool allowsPairs) {
  // The pins that rule out pairs are for kernels that read their own results
  // byte by byte. A temporary's words must start where a task's part of it
  // does.
  auto mayReadWords = [&](Value buffer) {
    return llvm::none_of(kernel.nests, [&](const Problem &nest) {
      const Operand &write = nest.writes.front();
      return write.buffer == buffer && (!allowsPairs || !write.offset.is(0));
    });
  };
  bool hasChanged = false;
  for (Problem &nest : kernel.nests) {
    if (std::optional<Grouping> grouping =
            findGrouping(nest, machine, allowsPairs)) {
      if (nest.sum->subtotal)
        groupFieldsIntoWords(nest, *grouping, mayReadWords);
      else
        groupIntoWords(nest, *grouping, mayReadWords);
      hasChanged = true;
    }
  }
  return hasChanged;
}

namespace {
struct GroupBytes : ein::impl::GroupBytesBase<GroupBytes> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Machine> machine = getMachine(getOperation(), cpu);
    if (failed(machine))
      return signalPassFailure();
    auto mayBeNarrow = [](einrt::CallOp, einrt::KernelOp kernel) {
      return contains(kernel, [](Operation *op) {
        auto sum = dyn_cast<einrt::SumOp>(op);
        return sum && sum.findUpdate() &&
               llvm::any_of(sum.getFactors(), [](Value factor) {
                 return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp,
                                        arith::ExtFOp>(factor.getDefiningOp());
               });
      });
    };
    bool allowsPairs = mayGroupPairs(getOperation()),
         widensImages = !hasOldPins(getOperation());
    KernelEditor editor(getOperation());
    ImageWidener widener(editor.symbols, *machine);
    FailureOr<bool> hasChanged = editor.run(
        "byte_product", mayBeNarrow, [&](einrt::CallOp call, Kernel kernel) {
          bool isEdited = group(kernel, *machine, allowsPairs);
          for (Problem &nest : kernel.nests)
            isEdited |= widensImages && widener.widen(call, kernel, nest);
          return SmallVector<Kernel, 1>(isEdited, kernel);
        });
    if (failed(hasChanged))
      signalPassFailure();
    else if (!*hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
