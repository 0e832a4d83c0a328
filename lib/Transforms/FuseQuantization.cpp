//===- FuseQuantization.cpp - Products of dequantized bytes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dequantization.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Scalars.h"
#include "IntegerProduct.h"
#include "Requantization.h"
#include "Transforms/Passes.h"
#include "Transforms/Rearrangements.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FUSEQUANTIZATION
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// The most products of two differences of bytes whose sum always fits `i32`.
constexpr int64_t kMaxTerms = INT32_MAX / (UINT8_MAX * UINT8_MAX);

/// Labels the axes of a `linalg.generic` that adds the products of its two
/// inputs to zeros. Loop 0 gets the label 'a'.
static std::optional<Equation> matchWindows(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !isFilledWithZero(op.getOutputs()[0]) || op.getNumLoops() > 'z' - 'a' + 1)
    return std::nullopt;
  Block &body = *op.getBlock();
  auto takes = [](Operation *inner, Value lhs, Value rhs) {
    return llvm::is_contained(inner->getOperands(), lhs) &&
           llvm::is_contained(inner->getOperands(), rhs);
  };
  Operation *product = &body.front(), *sum = product->getNextNode();
  if (body.getOperations().size() != 3 || !multipliesScalars(product) ||
      !takes(product, body.getArgument(0), body.getArgument(1)) ||
      !addsScalars(sum) ||
      !takes(sum, product->getResult(0), body.getArgument(2)) ||
      body.back().getOperand(0) != sum->getResult(0))
    return std::nullopt;
  Equation equation;
  for (AffineMap map : op.getIndexingMapsArray()) {
    Labels &labels = equation.inputs.emplace_back();
    for (AffineExpr index : map.getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      labels.push_back(loop ? static_cast<Label>('a' + loop.getPosition())
                            : kWindowLabel);
    }
  }
  equation.output = equation.inputs.back();
  equation.inputs.pop_back();
  // The filter must span each summed loop, and the image must depend on it
  // unless it has one iteration.
  AffineMap image = op.getIndexingMapsArray()[0];
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    auto label = static_cast<Label>('a' + loop);
    if (!llvm::is_contained(equation.output, label) &&
        (!llvm::is_contained(equation.inputs[1], label) ||
         (!image.isFunctionOfDim(loop) && extent != 1)))
      return std::nullopt;
  }
  if (llvm::is_contained(equation.inputs[1], kWindowLabel) ||
      llvm::is_contained(equation.output, kWindowLabel))
    return std::nullopt;
  return equation;
}

/// The number of terms in each sum, unless a factor may be broadcast along the
/// sum or is read along a diagonal.
static std::optional<Extent> findTerms(Operation *op, const Equation &equation,
                                       ShapeContext &context) {
  ExtentPool &pool = context.getPool();
  llvm::MapVector<Label, Extent> summed;
  for (auto [side, labels] : llvm::enumerate(equation.inputs)) {
    std::optional<Shape> shape = context.getShape(op->getOperand(side));
    if (!shape)
      return std::nullopt;
    for (auto [label, extent] : llvm::zip(labels, *shape)) {
      if (label == kWindowLabel)
        continue;
      if (llvm::count(labels, label) > 1)
        return std::nullopt;
      if (llvm::is_contained(equation.output, label))
        continue;
      bool isShared = !isa<EinsumOp>(op) ||
                      llvm::is_contained(equation.inputs[1 - side], label);
      if (extent.is(0) ||
          !pool.provesEqual(summed.try_emplace(label, extent).first->second,
                            extent) ||
          (!isShared && getTensorType(op->getOperand(side))
                                .getDimSize(llvm::find(labels, label) -
                                            labels.begin()) != 1))
        return std::nullopt;
    }
  }
  if (summed.empty())
    return std::nullopt;
  return pool.product(Shape(llvm::make_second_range(summed)));
}

static std::optional<ProductLoops> matchProduct(Operation *op,
                                                ShapeContext &context) {
  if (!isa<EinsumOp, linalg::GenericOp>(op) || op->getNumResults() != 1 ||
      op->getNumOperands() < 2 || !comesFromBytes(op->getOperand(0)) ||
      !comesFromBytes(op->getOperand(1)) ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return std::nullopt;
  // Halves round each dequantized element, which a sum of integers would not.
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!element.isF32() && !element.isF64() && !element.isInteger(32))
    return std::nullopt;
  std::optional<Equation> equation;
  if (auto einsum = dyn_cast<EinsumOp>(op); !einsum)
    equation = matchWindows(cast<linalg::GenericOp>(op));
  else if (op->getNumOperands() == 2 &&
           einsum.getSemiring() == Semiring::PlusTimes)
    equation = einsum.expandEquation();
  std::optional<Extent> terms =
      equation ? findTerms(op, *equation, context) : std::nullopt;
  // A sum of `i32` wraps around in either form, but one of floats does not.
  if (!terms || (!element.isInteger() && !le(*terms, kMaxTerms).is(1)))
    return std::nullopt;
  return ProductLoops{op, *equation};
}

/// Whether a parameter of a factor is the same for all terms of each sum.
static bool leavesSum(Value parameter, const Labels &labels,
                      const Labels &output) {
  if (!parameter)
    return true;
  for (auto [label, extent] :
       llvm::zip(labels, getTensorType(parameter).getShape()))
    if (extent != 1 && !llvm::is_contained(output, label))
      return false;
  return true;
}

/// The only user of a product if it adds or drops axes of extent 1, and else
/// the product. Scales that are applied after it fuse with the ops that follow.
static Operation *skipUnitAxes(Operation *product) {
  if (!product->hasOneUse())
    return product;
  Operation *user = *product->user_begin();
  auto getLongAxes = [](Operation *op) {
    auto shape = llvm::to_vector(getTensorType(op->getResult(0)).getShape());
    llvm::erase(shape, 1);
    return shape;
  };
  return isa<ReshapeOp>(user) && user->getBlock() == product->getBlock() &&
                 isa<RankedTensorType>(user->getResult(0).getType()) &&
                 getLongAxes(user) == getLongAxes(product)
             ? user
             : product;
}

static void fuse(const ProductLoops &loops) {
  Operation *op = loops.op, *last = skipUnitAxes(op);
  ImplicitLocOpBuilder builder(op->getLoc(), last);
  std::array<Dequantized, 2> factors;
  for (auto [side, labels] : llvm::enumerate(loops.equation.inputs)) {
    std::optional<Dequantized> x =
        matchDequantization(builder, op->getOperand(side));
    if (!x || !leavesSum(x->zero, labels, loops.equation.output) ||
        !leavesSum(x->scale, labels, loops.equation.output))
      return;
    factors[side] = *x;
  }
  // An einsum of widened bytes has the wanted form already, unless weights have
  // the signedness of the other factor.
  Value result = last->getResult(0);
  if (isa<EinsumOp>(op) && getElementTypeOrSelf(result).isInteger() &&
      !factors[0].zero && !factors[1].zero &&
      (factors[0].isUnsigned != factors[1].isUnsigned ||
       !matchPattern(skipRearrangements(factors[1].bytes), m_Constant())))
    return;
  Value total = buildIntegerProduct(builder, loops, factors, last);
  result.replaceAllUsesWith(
      castTensor(builder, op->getLoc(), total, result.getType()));
}

namespace {
struct FuseQuantization : ein::impl::FuseQuantizationBase<FuseQuantization> {
  using Base::Base;

  void runOnOperation() override {
    auto convertsBytes = [](Operation *op) {
      return matchByteConversion(op).has_value();
    };
    if (!contains(getOperation(), convertsBytes) || hasOldPins(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(
            forEachFunction(getOperation(), [&](FunctionOpInterface function) {
              return rewrite(function);
            })))
      signalPassFailure();
  }

  LogicalResult rewrite(FunctionOpInterface function) {
    ShapeContext context;
    SmallVector<ProductLoops> products;
    if (failed(walkShapes(function, context, [&](Operation *op) {
          std::optional<ProductLoops> loops = matchProduct(op, context);
          if (loops && (reassociate ||
                        getElementTypeOrSelf(op->getResult(0)).isInteger()))
            products.push_back(*loops);
          return success();
        })))
      return failure();
    llvm::for_each(products, fuse);
    eraseDeadOps(function);
    moveBytes(function);
    if (reassociate)
      mergeScales(function);
    return success();
  }
};
} // namespace
