//===- SmallTensors.cpp - The contents of small tensors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SmallTensors.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

/// The padding of a tensor of rank 8 has so many elements.
constexpr int64_t kMaxSmallElements = 16;

/// Applies an elementwise op, or the scalar op of a reduction. These ops all
/// round correctly, so a kernel would give the same result.
static std::optional<KnownNumber>
applyToNumbers(Operation *op, ArrayRef<KnownNumber> x, ExtentPool &pool) {
  using Answer = std::optional<KnownNumber>;
  constexpr auto kNearest = APFloat::rmNearestTiesToEven;
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto read = [&](size_t index) { return x[index].real.getValue(); };
  auto real = [&](const APFloat &value) {
    return KnownNumber{{}, FloatAttr::get(type, value)};
  };
  auto round = [&](llvm::RoundingMode mode) {
    APFloat value = read(0);
    value.roundToIntegral(mode);
    return real(value);
  };
  return TypeSwitch<Operation *, Answer>(op)
      .Case([&](arith::AddFOp) { return real(read(0) + read(1)); })
      .Case([&](arith::SubFOp) { return real(read(0) - read(1)); })
      .Case([&](arith::MulFOp) { return real(read(0) * read(1)); })
      .Case([&](arith::DivFOp) { return real(read(0) / read(1)); })
      .Case([&](arith::MaximumFOp) { return real(maximum(read(0), read(1))); })
      .Case([&](arith::MinimumFOp) { return real(minimum(read(0), read(1))); })
      .Case([&](math::CeilOp) { return round(APFloat::rmTowardPositive); })
      .Case([&](math::FloorOp) { return round(APFloat::rmTowardNegative); })
      .Case([&](arith::SIToFPOp) -> Answer {
        std::optional<int64_t> whole = x[0].integer.getConstant();
        if (!whole)
          return std::nullopt;
        APFloat value(cast<FloatType>(type).getFloatSemantics());
        value.convertFromAPInt(APSInt::get(*whole), /*IsSigned=*/true,
                               kNearest);
        return real(value);
      })
      .Case([&](arith::FPToSIOp) -> Answer {
        APSInt whole = APSInt::get(0);
        bool isExact = false;
        if (read(0).convertToInteger(whole, APFloat::rmTowardZero, &isExact) ==
            APFloat::opInvalidOp)
          return std::nullopt;
        return KnownNumber{pool.constant(whole.getSExtValue())};
      })
      .Case([&](arith::MulIOp) {
        return KnownNumber{x[0].integer * x[1].integer};
      })
      .Case([&](arith::MaxSIOp) {
        return KnownNumber{maxOf(x[0].integer, x[1].integer)};
      })
      .Case([&](arith::MinSIOp) {
        return KnownNumber{minOf(x[0].integer, x[1].integer)};
      })
      .Default(Answer());
}

/// Returns the elements of a strided view, or nothing if it leaves its source.
static std::optional<KnownNumbers> viewNumbers(const KnownNumbers &source,
                                               ArrayRef<int64_t> shape,
                                               ArrayRef<int64_t> strides,
                                               int64_t offset) {
  KnownNumbers viewed;
  for (int64_t index : llvm::seq(ShapedType::getNumElements(shape))) {
    int64_t position =
        offset + linearize(delinearize(index, computeStrides(shape)), strides);
    if (position < 0 || position >= llvm::size(source))
      return std::nullopt;
    viewed.push_back(source[position]);
  }
  return viewed;
}

static std::optional<KnownNumbers> sliceNumbers(tensor::ExtractSliceOp op,
                                                const KnownNumbers &source,
                                                ArrayRef<int64_t> whole) {
  auto isModest = [](int64_t number) {
    return -kMaxSmallElements <= number && number <= kMaxSmallElements;
  };
  if (!llvm::all_of(op.getStaticOffsets(), isModest) ||
      !llvm::all_of(op.getStaticSizes(), isModest) ||
      !llvm::all_of(op.getStaticStrides(), isModest))
    return std::nullopt;
  SmallVector<int64_t> strides = computeStrides(whole);
  return viewNumbers(source, op.getStaticSizes(),
                     computeElementwiseMul(strides, op.getStaticStrides()),
                     linearize(op.getStaticOffsets(), strides));
}

std::optional<SmallVector<int64_t>> SmallTensors::getSmallShape(Value value) {
  std::optional<Shape> shape = context.getShape(value);
  if (!shape)
    return std::nullopt;
  SmallVector<int64_t> extents = getStaticShape(*shape);
  int64_t count = 1;
  for (int64_t extent : extents)
    if (extent < 0 || extent > kMaxSmallElements ||
        (count *= extent) > kMaxSmallElements)
      return std::nullopt;
  return extents;
}

std::optional<KnownNumbers> SmallTensors::getNumbers(Value value) {
  if (auto found = computed.find(value); found != computed.end())
    return found->second;
  Type element = getElementTypeOrSelf(value);
  KnownNumbers numbers;
  if (FloatAttr real; matchPattern(value, m_Constant(&real)))
    return KnownNumbers{{{}, real}};
  if (DenseElementsAttr dense; matchPattern(value, m_Constant(&dense)) &&
                               dense.size() <= kMaxSmallElements) {
    if (isa<FloatType>(element))
      for (FloatAttr real : dense.getValues<FloatAttr>())
        numbers.push_back({{}, real});
    else if (element.isSignlessInteger(64))
      for (int64_t whole : dense.getValues<int64_t>())
        numbers.push_back({context.constant(whole)});
    else
      return std::nullopt;
    return numbers;
  }
  // The walk does not visit the casts that are inserted during it.
  if (auto cast = value.getDefiningOp<tensor::CastOp>())
    return getNumbers(cast.getSource());
  std::optional<Shape> known =
      element.isSignlessInteger(64) ? context.getElements(value) : std::nullopt;
  // Other integers are data, which is best left to kernels.
  if (!known ||
      llvm::any_of(context.getPool().getSymbols(*known), [&](AtomId symbol) {
        const SymbolOrigin *origin = context.getOrigin(symbol);
        return !origin || origin->kind != SymbolOrigin::Dim;
      }))
    return std::nullopt;
  for (Extent extent : *known)
    numbers.push_back({extent});
  return numbers;
}

std::optional<KnownNumbers> SmallTensors::compute(Operation *op,
                                                  ArrayRef<int64_t> shape) {
  bool readsAll =
      isa<tensor::ConcatOp, linalg::ReduceOp>(op) || isElementwiseOnTensors(op);
  SmallVector<KnownNumbers, 2> inputs;
  for (Value operand : op->getOperands().take_front(readsAll ? SIZE_MAX : 1)) {
    std::optional<KnownNumbers> numbers = getNumbers(operand);
    if (!numbers)
      return std::nullopt;
    inputs.push_back(std::move(*numbers));
  }
  const KnownNumbers &first = inputs.front();
  int64_t count = ShapedType::getNumElements(shape);
  if (isa<ReshapeOp, SqueezeOp, UnsqueezeOp, ContiguousOp, tensor::CastOp>(op))
    return first;
  if (isa<BroadcastOp, linalg::FillOp>(op) && first.size() == 1)
    return KnownNumbers(count, first.front());
  if (auto joined = dyn_cast<tensor::ConcatOp>(op)) {
    KnownNumbers all;
    int64_t rows =
        ShapedType::getNumElements(shape.take_front(joined.getDim()));
    for (int64_t row : llvm::seq(rows))
      for (ArrayRef<KnownNumber> part : inputs)
        llvm::append_range(
            all, part.slice(row * (part.size() / rows), part.size() / rows));
    return all;
  }
  if (isa<TransposeOp, tensor::ExtractSliceOp>(op)) {
    auto whole = getSmallShape(op->getOperand(0));
    if (!whole || whole->empty())
      return std::nullopt;
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
      return sliceNumbers(slice, first, *whole);
    return viewNumbers(first, shape,
                       applyPermutation(computeStrides(*whole),
                                        cast<TransposeOp>(op).getPermutation()),
                       /*offset=*/0);
  }
  if (auto reduction = dyn_cast<linalg::ReduceOp>(op)) {
    // The order of these ops' operands and steps does not matter.
    Block &body = *reduction.getBlock();
    Operation *step = &body.front();
    if (count != 1 || body.getOperations().size() != 2 ||
        !isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp,
             arith::MinSIOp, arith::MulIOp>(step) ||
        body.back().getOperand(0) != step->getResult(0) ||
        !llvm::all_of(body.getArguments(),
                      [](Value argument) { return argument.hasOneUse(); }))
      return std::nullopt;
    KnownNumber total = inputs.back().front();
    for (KnownNumber number : first)
      total = applyToNumbers(step, {total, number}, context.getPool())
                  .value_or(total);
    return KnownNumbers{total};
  }
  if (!isElementwiseOnTensors(op) ||
      llvm::any_of(inputs, [&](const KnownNumbers &input) {
        return llvm::size(input) != count;
      }))
    return std::nullopt;
  KnownNumbers results;
  for (int64_t index : llvm::seq(count)) {
    auto operands = llvm::map_to_vector(
        inputs, [&](const KnownNumbers &input) { return input[index]; });
    std::optional<KnownNumber> result =
        applyToNumbers(op, operands, context.getPool());
    if (!result)
      return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

void SmallTensors::rebuild(Value result, const KnownNumbers &numbers) {
  Shape sizes;
  for (const KnownNumber &number : numbers)
    sizes.push_back(context.getPool().simplify(number.integer));
  std::optional<Shape> known = context.getElements(result);
  if (!known || *known == sizes)
    return;
  OpBuilder builder(result.getDefiningOp());
  Location loc = result.getLoc();
  SmallVector<Value> elements;
  for (Value size : ExtentBuilder(context, builder, loc).getIndices(sizes))
    elements.push_back(builder.createOrFold<arith::IndexCastOp>(
        loc, builder.getI64Type(), size));
  Value rebuilt = builder.createOrFold<tensor::FromElementsOp>(
      loc, result.getType(), elements);
  context.setElements(rebuilt, sizes);
  result.replaceAllUsesWith(rebuilt);
}

void SmallTensors::evaluate(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return;
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  if (!isa<TensorType>(result.getType()) ||
      !(isa<FloatType>(element) || element.isSignlessInteger(64)))
    return;
  std::optional<SmallVector<int64_t>> shape = getSmallShape(result);
  // A fill may convert its value.
  if (!shape || llvm::is_contained(*shape, 0) ||
      (isa<linalg::FillOp>(op) && op->getOperand(0).getType() != element))
    return;
  std::optional<KnownNumbers> numbers = compute(op, *shape);
  if (!numbers || llvm::size(*numbers) != ShapedType::getNumElements(*shape))
    return;
  if (element.isInteger() && !isa<linalg::FillOp, BroadcastOp>(op))
    rebuild(result, *numbers);
  computed[result] = std::move(*numbers);
}
