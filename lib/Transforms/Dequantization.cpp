//===- Dequantization.cpp - Tensors that are computed from bytes ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dequantization.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Scalars.h"
#include "Transforms/Rearrangements.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

std::optional<bool> ein::matchByteConversion(Operation *op) {
  if (!isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp, arith::ExtSIOp,
                       arith::ExtUIOp>(op) ||
      !getElementTypeOrSelf(op->getOperand(0)).isInteger(8))
    return std::nullopt;
  return isa<arith::UIToFPOp, arith::ExtUIOp>(op);
}

/// The ops that lead from bytes to a tensor, each of which takes the result of
/// the next as its first operand. The last converts the bytes. The list is
/// empty if the tensor has another source.
static SmallVector<Operation *> traceToBytes(Value tensor) {
  SmallVector<Operation *> ops;
  while (ops.size() < kMaxTracedOps &&
         isa<RankedTensorType>(tensor.getType())) {
    Operation *op = ops.emplace_back(tensor.getDefiningOp());
    if (matchByteConversion(op))
      return ops;
    if (!isRearrangement(op) &&
        !isa_and_nonnull<arith::MulFOp, arith::SubFOp, arith::SubIOp,
                         tensor::InsertSliceOp>(op))
      break;
    tensor = op->getOperand(0);
  }
  return {};
}

bool ein::comesFromBytes(Value tensor) { return !traceToBytes(tensor).empty(); }

Value ein::buildUniformParameter(ImplicitLocOpBuilder &builder, int64_t rank,
                                 int32_t number) {
  auto type = RankedTensorType::get(SmallVector<int64_t>(rank, 1),
                                    builder.getI32Type());
  return arith::ConstantOp::create(builder,
                                   DenseElementsAttr::get(type, number));
}

static bool isUniform(Value parameter) {
  return !parameter || getTensorType(parameter).getNumElements() == 1;
}

/// The shape of a parameter after its tensor is reshaped. The axes along which
/// it varies must be adjacent, and must not merge with any others.
static std::optional<SmallVector<int64_t>>
reshapeParameter(ArrayRef<int64_t> parameter, ArrayRef<int64_t> from,
                 ArrayRef<int64_t> to) {
  SmallVector<int64_t> shape(to.size(), 1);
  int64_t count = ShapedType::getNumElements(parameter);
  if (count == 1)
    return shape;
  auto isOne = [](int64_t extent) { return extent == 1; };
  size_t first = llvm::find_if_not(parameter, isOne) - parameter.begin(),
         numInner = llvm::find_if_not(llvm::reverse(parameter), isOne) -
                    parameter.rbegin();
  if (count == 0 || ShapedType::isDynamicShape(from.drop_front(first)) ||
      parameter.drop_back(numInner).drop_front(first) !=
          from.drop_back(numInner).drop_front(first))
    return std::nullopt;
  // Takes the last of the remaining axes, until they hold so many elements.
  size_t axis = to.size();
  auto take = [&](int64_t wanted) {
    while (wanted > 1 && axis > 0 && to[axis - 1] > 0 &&
           wanted % to[axis - 1] == 0)
      wanted /= to[--axis];
    return wanted == 1;
  };
  if (!take(ShapedType::getNumElements(from.take_back(numInner))))
    return std::nullopt;
  size_t end = axis;
  if (!take(count))
    return std::nullopt;
  llvm::copy(to.slice(axis, end - axis), shape.begin() + axis);
  return shape;
}

/// Turns a parameter of a view's input into one of its result, or gives null.
static Value followView(ImplicitLocOpBuilder &builder, Operation *view,
                        Value parameter) {
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return TransposeOp::create(builder, parameter, transpose.getAxes());
  ArrayRef<int64_t> own = getTensorType(parameter).getShape(),
                    to = getTensorType(view->getResult(0)).getShape();
  std::optional<SmallVector<int64_t>> shape;
  if (isReshaping(view)) {
    shape = reshapeParameter(own, getTensorType(view->getOperand(0)).getShape(),
                             to);
  } else {
    shape.emplace(to.size() - own.size(), 1);
    shape->append(own.begin(), own.end());
  }
  if (!shape)
    return {};
  return own == ArrayRef(*shape)
             ? parameter
             : ReshapeOp::create(builder, parameter, ArrayRef(*shape));
}

/// Describes a tensor as a parameter that is broadcast, or gives null.
static Value matchParameter(ImplicitLocOpBuilder &builder, Value tensor,
                            int depth = 0) {
  Operation *op = tensor.getDefiningOp();
  if (isRearrangement(op) && depth < kMaxTracedOps)
    if (Value inner = matchParameter(builder, op->getOperand(0), depth + 1))
      if (Value parameter = followView(builder, op, inner))
        return parameter;
  RankedTensorType type = getTensorType(tensor);
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return arith::ConstantOp::create(
        builder,
        splat.resizeSplat(type.clone(SmallVector<int64_t>(type.getRank(), 1))));
  return type.hasStaticShape() ? tensor : Value();
}

static bool holdsZerosOrZeroBytes(Value tensor) {
  tensor = skipRearrangements(tensor);
  if (matchByteConversion(tensor.getDefiningOp()))
    tensor = skipRearrangements(tensor.getDefiningOp()->getOperand(0));
  return isFilledWithZero(tensor);
}

/// Whether all elements of a tensor are integers in the range of a byte.
static bool holdsBytes(Value tensor, bool isUnsigned) {
  tensor = skipRearrangements(tensor);
  auto fits = [&](double number) {
    return isUnsigned ? 0 <= number && number <= UINT8_MAX
                      : INT8_MIN <= number && number <= INT8_MAX;
  };
  if (DenseFPElementsAttr floats; matchPattern(tensor, m_Constant(&floats)))
    return llvm::all_of(floats, [&](const APFloat &number) {
      return number.isInteger() && fits(number.convertToDouble());
    });
  if (DenseIntElementsAttr numbers; matchPattern(tensor, m_Constant(&numbers)))
    return llvm::all_of(numbers, [&](const APInt &number) {
      return fits(number.signedRoundToDouble());
    });
  return matchByteConversion(tensor.getDefiningOp()) == isUnsigned;
}

Value ein::repeatView(OpBuilder &builder, Operation *view, Value input) {
  Operation *copy = builder.clone(*view);
  copy->setOperand(0, input);
  Value result = copy->getResult(0);
  result.setType(getTensorType(result).clone(getElementTypeOrSelf(input)));
  return result;
}

Value ein::buildFilledLike(ImplicitLocOpBuilder &builder, Value tensor,
                           Value scalar) {
  Value empty = tensor::EmptyOp::create(
      builder, tensor::getMixedSizes(builder, builder.getLoc(), tensor),
      scalar.getType());
  return castTensor(builder, builder.getLoc(),
                    linalg::FillOp::create(builder, scalar, empty).getResult(0),
                    getTensorType(tensor).clone(scalar.getType()));
}

/// Pads the bytes with their zero point, where an op pads a tensor with zeros.
static LogicalResult followPadding(ImplicitLocOpBuilder &builder,
                                   tensor::InsertSliceOp op, Dequantized &x) {
  int64_t rank = op.getDestType().getRank();
  if (!isFilledWithZero(op.getDest()) || !isUniform(x.zero) ||
      !isUniform(x.scale) || op.getSourceType().getRank() != rank)
    return failure();
  Value zero = x.zero ? x.zero : buildUniformParameter(builder, rank, 0);
  zero = tensor::ExtractOp::create(
      builder, zero,
      SmallVector<Value>(rank, arith::ConstantIndexOp::create(builder, 0)));
  Value filled = buildFilledLike(
      builder, op.getDest(),
      arith::TruncIOp::create(builder, builder.getI8Type(), zero));
  x.bytes = tensor::InsertSliceOp::create(
      builder, x.bytes, filled, op.getMixedOffsets(), op.getMixedSizes(),
      op.getMixedStrides());
  return success();
}

/// Turns the description of an op's first operand into that of its result.
static LogicalResult follow(ImplicitLocOpBuilder &builder, Operation *op,
                            Dequantized &x) {
  if (auto padding = dyn_cast<tensor::InsertSliceOp>(op))
    return followPadding(builder, padding, x);
  if (isRearrangement(op)) {
    for (Value *parameter : {&x.zero, &x.scale})
      if (*parameter && !(*parameter = followView(builder, op, *parameter)))
        return failure();
    x.bytes = repeatView(builder, op, x.bytes);
    return success();
  }
  Value parameter = matchParameter(builder, op->getOperand(1));
  if (!parameter || x.scale)
    return failure();
  if (isa<arith::MulFOp>(op)) {
    x.scale = parameter;
    return success();
  }
  if (holdsZerosOrZeroBytes(op->getOperand(1)))
    return success();
  if (x.zero || !holdsBytes(op->getOperand(1), x.isUnsigned))
    return failure();
  x.zero = isa<arith::SubIOp>(op) ? parameter
                                  : buildCast(builder, builder.getLoc(),
                                              parameter, builder.getI32Type(),
                                              /*isUnsigned=*/false);
  return success();
}

std::optional<Dequantized>
ein::matchDequantization(ImplicitLocOpBuilder &builder, Value tensor) {
  SmallVector<Operation *> ops = traceToBytes(tensor);
  if (ops.empty())
    return std::nullopt;
  Operation *conversion = ops.pop_back_val();
  Dequantized x{conversion->getOperand(0), *matchByteConversion(conversion)};
  for (Operation *op : llvm::reverse(ops))
    if (failed(follow(builder, op, x)))
      return std::nullopt;
  return x;
}
