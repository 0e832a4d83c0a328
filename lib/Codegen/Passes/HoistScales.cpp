//===- HoistScales.cpp - One multiplication for each block ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/KernelEditor.h"
#include "Problem/ScalarBody.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::ein {
#define GEN_PASS_DEF_HOISTSCALES
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// With more rows, packing the scaled weights once costs less than widening
/// them in each register tile, as timed on Zen 3.
constexpr double kMaxRows = 12;
/// A block must repay its own multiplication, and fit in any cache block.
constexpr double kMinBlock = 8, kMaxBlock = 256;

/// Whether a read gives narrow weights, in vectors along the columns. A sum of
/// two levels can have its lanes nowhere else.
static bool givesPackedIntegers(const Problem &problem, const Operand &read) {
  return read.isConstant && read.getElementType().isInteger() &&
         llvm::any_of(problem.getParallelAxes(),
                      [&](Axis axis) { return read.strides[axis].is(1); });
}

/// Makes the second operand of a factor's last multiplication the factor of an
/// outer sum. What remains, the weights, becomes the inner sum's second factor.
/// Returns whether that was possible, and is likely to pay.
static bool hoistScale(Problem &problem, Factor &factor) {
  auto scaling = factor.value.getDefiningOp<arith::MulFOp>();
  if (!scaling)
    return false;
  Factor weights{scaling.getLhs(), findReads(scaling.getLhs(), factor.reads)},
      scale{scaling.getRhs(), findReads(scaling.getRhs(), factor.reads)};
  Axes rows = problem.getParallelAxes(), inner = problem.getSummedAxes();
  llvm::erase_if(rows, [&](Axis axis) { return factor.dependsOn(axis); });
  llvm::erase_if(inner, [&](Axis axis) { return scale.dependsOn(axis); });
  AxisSizes sizes = problem.getEstimates();
  double block = getVolume(sizes, inner);
  if (getVolume(sizes, rows) > kMaxRows || block < kMinBlock ||
      block > kMaxBlock ||
      llvm::any_of(problem.getExtents(problem.getSummedAxes()),
                   [](Extent extent) { return !(extent.getConstant() > 0); }) ||
      llvm::none_of(weights.reads, [&](const Operand &read) {
        return givesPackedIntegers(problem, read);
      }))
    return false;
  Sum &sum = *problem.sum;
  std::swap(factor, sum.factors.back());
  sum.factors.back() = weights;
  sum.subtotal = sum.totals.front();
  sum.outerFactors = {{sum.subtotal, {}}, scale};
  return true;
}

static SmallVector<Kernel, 1> hoistScales(einrt::CallOp, Kernel kernel) {
  bool hasChanged = false;
  for (Problem &nest : kernel.nests)
    if (nest.sum && !nest.sum->subtotal && nest.tables.empty() &&
        nest.sum->update && nest.sum->getType().isF32() &&
        nest.sum->update->arithmetic == Arithmetic::of(Element::F32))
      hasChanged |= hoistScale(nest, nest.sum->factors[0]) ||
                    hoistScale(nest, nest.sum->factors[1]);
  return SmallVector<Kernel, 1>(hasChanged, kernel);
}

namespace {
struct HoistScales : ein::impl::HoistScalesBase<HoistScales> {
  void runOnOperation() override {
    auto scalesFactor = [](einrt::CallOp, einrt::KernelOp kernel) {
      return contains(kernel, [](Operation *op) {
        return isa<arith::MulFOp>(op) &&
               llvm::any_of(op->getUsers(), llvm::IsaPred<einrt::SumOp>);
      });
    };
    FailureOr<bool> hasChanged =
        hasOldPins(getOperation())
            ? false
            : KernelEditor(getOperation())
                  .run("scaled_product", scalesFactor, hoistScales);
    if (failed(hasChanged))
      signalPassFailure();
    else if (!*hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
