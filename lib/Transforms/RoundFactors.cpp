//===- RoundFactors.cpp - Products of f32 in the precision bf16 -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/NarrowFactors.h"
#include "Transforms/Passes.h"
#include "Transforms/Preparation.h"

#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ein {
#define GEN_PASS_DEF_ROUNDFACTORS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Whether an einsum of `f32` sums over a label that several operands have.
/// One of extent 1 does not count: exporters write an outer product so, as for
/// the angles of rotary embeddings, and rounding would gain nothing there.
static bool sumsProducts(EinsumOp op) {
  if (op.getSemiring() != Semiring::PlusTimes ||
      !op.getType().getElementType().isF32() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return false;
  Equation equation = op.expandEquation();
  DenseMap<Label, size_t> firsts;
  for (auto [index, input] : llvm::enumerate(op.getInputs()))
    for (auto [label, extent] :
         llvm::zip(equation.inputs[index],
                   cast<ShapedType>(input.getType()).getShape()))
      if (extent != 1 && !llvm::is_contained(equation.output, label) &&
          firsts.try_emplace(label, index).first->second != index)
        return true;
  return false;
}

/// Returns the multiplication in a body that does nothing but add up products
/// of two inputs of `f32`, or null.
static arith::MulFOp findMultiplication(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInits() != 1)
    return {};
  Value total = op.getRegionOutputArgs().front();
  auto add = op.getBlock()
                 ->getTerminator()
                 ->getOperand(0)
                 .getDefiningOp<arith::AddFOp>();
  if (!add || !total.getType().isF32() ||
      !llvm::is_contained(add->getOperands(), total))
    return {};
  auto product =
      add->getOperand(add.getLhs() == total).getDefiningOp<arith::MulFOp>();
  auto isInput = [&](Value factor) {
    return factor.hasOneUse() &&
           llvm::is_contained(op.getRegionInputArgs(), factor);
  };
  return product && llvm::all_of(product->getOperands(), isInput)
             ? product
             : arith::MulFOp();
}

/// Whether a slice is likely to hold so much of its source that rounding all of
/// that, as it is computed, is cheaper than a pass over the slice.
static bool takesMuch(tensor::ExtractSliceOp slice) {
  // The queries, keys and values of an attention are thirds of one tensor.
  constexpr double kLeastShare = 0.25;
  double share = 1;
  for (auto [part, whole] :
       llvm::zip(slice.getStaticSizes(), slice.getSourceType().getShape())) {
    if (ShapedType::isDynamic(part) != ShapedType::isDynamic(whole))
      return false;
    if (part != whole)
      share *= static_cast<double>(part) / static_cast<double>(whole);
  }
  return share >= kLeastShare;
}

/// Returns the op that fills an empty tensor with zeros, if that is the
/// destination of a slice.
static linalg::FillOp findZeros(tensor::InsertSliceOp op) {
  auto fill = op.getDest().getDefiningOp<linalg::FillOp>();
  return fill && matchPattern(fill.value(), m_PosZeroFloat()) &&
                 fill.output().getDefiningOp<tensor::EmptyOp>()
             ? fill
             : linalg::FillOp();
}

/// Whether an op only moves the elements of its first operand, and pads them
/// with nothing but zeros, so that they may as well be rounded before it.
static bool onlyMoves(Operation *op) {
  if (auto slice = dyn_cast_or_null<tensor::ExtractSliceOp>(op))
    return takesMuch(slice);
  if (auto insertion = dyn_cast_or_null<tensor::InsertSliceOp>(op))
    return findZeros(insertion) != nullptr;
  if (auto pad = dyn_cast_or_null<tensor::PadOp>(op)) {
    Value filler = pad.getConstantPaddingValue();
    return filler && matchPattern(filler, m_PosZeroFloat());
  }
  return isa_and_nonnull<StridedViewOpInterface, ContiguousOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType());
}

/// Converts a tensor or a scalar from `f32` to `bf16`, or back.
static Value convert(OpBuilder &builder, Value value) {
  bool widens = getElementTypeOrSelf(value).isBF16();
  Type type = widens ? builder.getF32Type() : builder.getBF16Type();
  if (auto shaped = dyn_cast<ShapedType>(value.getType()))
    type = shaped.clone(type);
  if (widens)
    return arith::ExtFOp::create(builder, value.getLoc(), type, value);
  return arith::TruncFOp::create(builder, value.getLoc(), type, value);
}

/// Repeats an op that only moves elements on another source.
static Value moveAgain(OpBuilder &builder, Operation *op, Value source) {
  Type element = getElementTypeOrSelf(source),
       type = cast<ShapedType>(op->getResult(0).getType()).clone(element);
  Location loc = op->getLoc();
  auto getZero = [&]() -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getZeroAttr(element));
  };
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return tensor::PadOp::create(builder, loc, type, source,
                                 pad.getMixedLowPad(), pad.getMixedHighPad(),
                                 getZero());
  Operation *copy = builder.clone(*op);
  copy->setOperand(0, source);
  if (auto insertion = dyn_cast<tensor::InsertSliceOp>(copy)) {
    builder.setInsertionPoint(copy);
    auto old = findZeros(insertion).output().getDefiningOp<tensor::EmptyOp>();
    Value empty =
        tensor::EmptyOp::create(builder, loc, type, old.getDynamicSizes());
    insertion.getDestMutable().set(
        linalg::FillOp::create(builder, loc, getZero(), empty).getResult(0));
  }
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

namespace {
class FactorRounder {
public:
  explicit FactorRounder(bool storesNarrow) : storesNarrow(storesNarrow) {}

  void round(OpOperand &factor);
  void round(linalg::LinalgOp op);

private:
  /// Returns the rounded values of a tensor, as `bf16` or as `f32`.
  Value getRounded(Value tensor);

  bool storesNarrow;
  DenseMap<Value, Value> rounded;
};
} // namespace

Value FactorRounder::getRounded(Value tensor) {
  if (Value known = rounded.lookup(tensor))
    return known;
  Operation *op = tensor.getDefiningOp();
  if (isa_and_nonnull<arith::ExtFOp>(op) &&
      getElementTypeOrSelf(op->getOperand(0)).isBF16())
    return op->getOperand(0);

  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  Value result;
  if (onlyMoves(op)) {
    result = moveAgain(builder, op, getRounded(op->getOperand(0)));
  } else {
    result = convert(builder, tensor);
    if (matchPattern(tensor, m_Constant()))
      askToPrepare(result.getDefiningOp());
    else if (!storesNarrow)
      result = convert(builder, result);
  }
  return rounded[tensor] = result;
}

void FactorRounder::round(OpOperand &factor) {
  // An argument that nothing else reads is best rounded as the product reads
  // it.
  bool isStored = storesNarrow && !(isa<BlockArgument>(factor.get()) &&
                                    factor.get().hasOneUse());
  Value value = getRounded(factor.get());
  if (value.getType() != factor.get().getType()) {
    OpBuilder builder(factor.getOwner());
    value = convert(builder, value);
    if (isStored)
      value.getDefiningOp()->setAttr(kNarrowAttrName, builder.getUnitAttr());
  }
  factor.set(value);
}

void FactorRounder::round(linalg::LinalgOp op) {
  if (!findMultiplication(op))
    return;
  // Only a `linalg.generic` can take in the widening of a factor.
  IRRewriter rewriter(op);
  if (FailureOr<linalg::GenericOp> generic =
          linalg::generalizeNamedOp(rewriter, op);
      succeeded(generic))
    op = *generic;
  arith::MulFOp product = findMultiplication(op);
  if (op.hasPureTensorSemantics()) {
    for (Value factor : product->getOperands())
      round(*op.getMatchingOpOperand(cast<BlockArgument>(factor)));
    return;
  }
  // The elements of a buffer are rounded as they are read.
  rewriter.setInsertionPoint(product);
  for (OpOperand &factor : product->getOpOperands())
    factor.set(convert(rewriter, convert(rewriter, factor.get())));
}

namespace {
struct RoundFactors : ein::impl::RoundFactorsBase<RoundFactors> {
  using Base::Base;

  void runOnOperation() override {
    FactorRounder rounder(storesNarrow);
    SmallVector<Operation *> candidates;
    getOperation()->walk([&](Operation *op) {
      if (isa<EinsumOp, linalg::LinalgOp>(op))
        candidates.push_back(op);
    });
    for (Operation *op : candidates) {
      if (auto structured = dyn_cast<linalg::LinalgOp>(op))
        rounder.round(structured);
      else if (sumsProducts(cast<EinsumOp>(op)))
        for (OpOperand &factor : op->getOpOperands())
          rounder.round(factor);
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace
