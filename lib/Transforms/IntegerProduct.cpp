//===- IntegerProduct.cpp - A product of bytes, in integers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With zero points p and q, a sum of K terms (a - p)(b - q) is Σab - pΣb - q(Σa
// - Kp). Only the first of these is a product, and its factors are plain bytes.
//
//===----------------------------------------------------------------------===//

#include "IntegerProduct.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// Builds the integer form of one product. Apart from the factors, all tensors
/// have the axes of the result, or the extent 1 in their place.
class IntegerProductBuilder {
public:
  IntegerProductBuilder(ImplicitLocOpBuilder &builder,
                        const ProductLoops &loops)
      : builder(builder), loops(loops), integer(builder.getI32Type()) {}

  Value build(std::array<Dequantized, 2> factors, Operation *last);

private:
  Value countTerms(Value rhs);
  Value convert(Value x, Type element, bool isUnsigned = false) {
    return buildCast(builder, builder.getLoc(), x, element, isUnsigned);
  }
  Value broadcast(Value x, ArrayRef<OpFoldResult> sizes);
  template <typename Op>
  Value combine(Value lhs, Value rhs);
  Value arrange(Value tensor, const Labels &labels);
  void flipSignedness(Dequantized &x);
  Value buildWindows(ValueRange inputs, ArrayRef<OpFoldResult> sizes,
                     function_ref<Value(ValueRange)> getTerm);
  Value multiply(ArrayRef<Dequantized> factors);
  Value sum(const Dequantized &x, size_t side);

  ImplicitLocOpBuilder &builder;
  const ProductLoops &loops;
  Type integer;
};
} // namespace

/// The number of terms in each sum, as a parameter. The second factor spans all
/// summed loops.
Value IntegerProductBuilder::countTerms(Value rhs) {
  const Labels &output = loops.equation.output;
  Value count = arith::ConstantIndexOp::create(builder, 1);
  for (auto [axis, label] : llvm::enumerate(loops.equation.inputs[1]))
    if (!llvm::is_contained(output, label))
      count = builder.createOrFold<arith::MulIOp>(
          count, builder.createOrFold<tensor::DimOp>(rhs, axis));
  return builder.createOrFold<tensor::FromElementsOp>(
      RankedTensorType::get(SmallVector<int64_t>(output.size(), 1), integer),
      builder.createOrFold<arith::IndexCastOp>(integer, count));
}

Value IntegerProductBuilder::broadcast(Value x, ArrayRef<OpFoldResult> sizes) {
  RankedTensorType type =
      getTensorType(x).clone(decomposeMixedValues(sizes).first);
  if (x.getType() == type && type.hasStaticShape())
    return x;
  return castTensor(builder, builder.getLoc(),
                    BroadcastOp::create(builder, x, sizes), type);
}

/// Applies an elementwise op to two tensors of one rank, which are broadcast.
template <typename Op>
Value IntegerProductBuilder::combine(Value lhs, Value rhs) {
  SmallVector<OpFoldResult> sizes;
  for (int64_t axis : llvm::seq(getTensorType(lhs).getRank()))
    sizes.push_back(tensor::getMixedSize(
        builder, builder.getLoc(),
        getTensorType(lhs).getDimSize(axis) == 1 ? rhs : lhs, axis));
  lhs = broadcast(lhs, sizes);
  rhs = broadcast(rhs, sizes);
  return Op::create(builder, lhs, rhs);
}

/// Gives a tensor the axes of the result. Its other axes have the extent 1.
Value IntegerProductBuilder::arrange(Value tensor, const Labels &labels) {
  SmallVector<int64_t> order, added, dropped;
  for (auto [axis, label] : llvm::enumerate(loops.equation.output)) {
    if (auto place = llvm::find(labels, label); place != labels.end())
      order.push_back(place - labels.begin());
    else
      added.push_back(static_cast<int64_t>(axis));
  }
  for (int64_t axis : llvm::seq(llvm::size(labels))) {
    if (!llvm::is_contained(order, axis)) {
      dropped.push_back(llvm::size(order));
      order.push_back(axis);
    }
  }
  if (!llvm::is_sorted(order))
    tensor = TransposeOp::create(builder, tensor, order);
  if (!dropped.empty())
    tensor = SqueezeOp::create(builder, tensor, dropped);
  return added.empty() ? tensor : UnsqueezeOp::create(builder, tensor, added);
}

/// Flips the top bit of each byte and moves the zero point alike, which keeps
/// their distance.
void IntegerProductBuilder::flipSignedness(Dequantized &x) {
  int64_t rank = getTensorType(x.bytes).getRank();
  Value shift =
      buildUniformParameter(builder, rank, x.isUnsigned ? INT8_MIN : -INT8_MIN);
  x.bytes =
      combine<arith::XOrIOp>(x.bytes, convert(shift, builder.getI8Type()));
  x.zero = x.zero ? combine<arith::AddIOp>(x.zero, shift) : shift;
  x.isUnsigned = !x.isUnsigned;
}

/// Builds a sum of integers with the loops of the `linalg.generic`.
Value IntegerProductBuilder::buildWindows(
    ValueRange inputs, ArrayRef<OpFoldResult> sizes,
    function_ref<Value(ValueRange)> getTerm) {
  auto op = cast<linalg::GenericOp>(loops.op);
  Value empty = tensor::EmptyOp::create(builder, sizes, integer),
        zero = arith::ConstantIntOp::create(builder, integer, 0),
        zeros = linalg::FillOp::create(builder, zero, empty).getResult(0);
  auto buildBody = [&](OpBuilder &, Location, ValueRange elements) {
    Value total =
        arith::AddIOp::create(builder, elements.back(), getTerm(elements));
    linalg::YieldOp::create(builder, total);
  };
  return linalg::GenericOp::create(builder, zeros.getType(), inputs, zeros,
                                   op.getIndexingMapsArray(),
                                   op.getIteratorTypesArray(), buildBody)
      .getResult(0);
}

Value IntegerProductBuilder::multiply(ArrayRef<Dequantized> factors) {
  auto widen = [&](ValueRange bytes) {
    return SmallVector<Value>{
        convert(bytes[0], integer, factors[0].isUnsigned),
        convert(bytes[1], integer, factors[1].isUnsigned)};
  };
  SmallVector<Value> bytes{factors[0].bytes, factors[1].bytes};
  if (auto op = dyn_cast<linalg::GenericOp>(loops.op))
    return buildWindows(
        bytes,
        tensor::getMixedSizes(builder, builder.getLoc(), op.getOutputs()[0]),
        [&](ValueRange elements) -> Value {
          SmallVector<Value> wide = widen(elements);
          return arith::MulIOp::create(builder, wide[0], wide[1]);
        });
  // A summed axis that only one factor has is of extent 1. It is dropped, since
  // upstream's fusion would store the widened factor for the sake of that loop.
  Equation equation = loops.equation;
  for (auto [side, labels] : llvm::enumerate(equation.inputs)) {
    SmallVector<int64_t> dropped;
    Labels kept;
    for (auto [axis, label] : llvm::enumerate(labels)) {
      if (llvm::is_contained(equation.inputs[1 - side], label) ||
          llvm::is_contained(equation.output, label))
        kept.push_back(label);
      else
        dropped.push_back(static_cast<int64_t>(axis));
    }
    labels = kept;
    if (!dropped.empty())
      bytes[side] = SqueezeOp::create(builder, bytes[side], dropped);
  }
  Value product = EinsumOp::create(builder, equation, widen(bytes));
  return castTensor(builder, builder.getLoc(), product,
                    getTensorType(loops.op->getResult(0)).clone(integer));
}

/// Adds up the bytes of one factor that each result meets.
Value IntegerProductBuilder::sum(const Dequantized &x, size_t side) {
  const Labels &own = loops.equation.inputs[side],
               &output = loops.equation.output;
  if (!llvm::is_contained(own, kWindowLabel)) {
    Labels kept = output;
    llvm::erase_if(
        kept, [&](Label label) { return !llvm::is_contained(own, label); });
    return arrange(EinsumOp::create(builder, Equation{{own}, kept},
                                    convert(x.bytes, integer, x.isUnsigned)),
                   kept);
  }
  // The loops that only the filter has shrink to one iteration. A tensor that
  // is never read takes its place, and gives the window its extents.
  auto op = cast<linalg::GenericOp>(loops.op);
  auto getSizes = [&](Value tensor, const Labels &labels) {
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(builder, builder.getLoc(), tensor);
    for (auto [size, label] : llvm::zip(sizes, labels))
      if (!op.getIndexingMapsArray()[side].isFunctionOfDim(label - 'a'))
        size = builder.getIndexAttr(1);
    return sizes;
  };
  SmallVector<Value> inputs(2, x.bytes);
  inputs[1 - side] = tensor::EmptyOp::create(
      builder,
      getSizes(op.getInputs()[1 - side], loops.equation.inputs[1 - side]),
      builder.getI8Type());
  return buildWindows(inputs, getSizes(op.getOutputs()[0], output),
                      [&](ValueRange elements) {
                        return convert(elements[side], integer, x.isUnsigned);
                      });
}

Value IntegerProductBuilder::build(std::array<Dequantized, 2> factors,
                                   Operation *last) {
  auto &[lhs, rhs] = factors;
  // VNNI multiplies an unsigned byte by a signed one. Weights are usually the
  // second factor, and stay as they are so that they can be packed.
  if (lhs.isUnsigned == rhs.isUnsigned)
    flipSignedness(lhs);
  for (auto [factor, labels] : llvm::zip(factors, loops.equation.inputs))
    for (Value *parameter : {&factor.zero, &factor.scale})
      if (*parameter)
        *parameter = arrange(*parameter, labels);

  Value fixed =
            lhs.zero ? combine<arith::MulIOp>(lhs.zero, sum(rhs, 1)) : Value(),
        sums = rhs.zero ? sum(lhs, 0) : Value();
  if (lhs.zero && rhs.zero)
    sums = combine<arith::SubIOp>(
        sums, combine<arith::MulIOp>(lhs.zero, countTerms(rhs.bytes)));
  Value scale = lhs.scale ? lhs.scale : rhs.scale;
  if (lhs.scale && rhs.scale)
    scale = combine<arith::MulFOp>(lhs.scale, rhs.scale);

  // The rest is the product's epilogue.
  Value product = multiply(factors);
  auto spread = [&](Value x) {
    x = broadcast(x, tensor::getMixedSizes(builder, builder.getLoc(), product));
    return last == loops.op ? x : repeatView(builder, last, x);
  };
  Value total = last == loops.op ? product : repeatView(builder, last, product);
  if (fixed)
    total = arith::SubIOp::create(builder, total, spread(fixed));
  if (sums) {
    Value zero = spread(rhs.zero);
    total = arith::SubIOp::create(
        builder, total, arith::MulIOp::create(builder, zero, spread(sums)));
  }
  if (Type element = getElementTypeOrSelf(last->getResult(0));
      element != integer)
    total = convert(total, element);
  return scale ? arith::MulFOp::create(builder, total, spread(scale)) : total;
}

Value ein::buildIntegerProduct(ImplicitLocOpBuilder &builder,
                               const ProductLoops &loops,
                               const std::array<Dequantized, 2> &factors,
                               Operation *last) {
  return IntegerProductBuilder(builder, loops).build(factors, last);
}
