//===- TensorBuilder.cpp - Building ops whose shapes are known ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder/TensorBuilder.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/Rewrites.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Support/Limits.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

TensorBuilder::TensorBuilder(Location loc, Block *block)
    : ImplicitLocOpBuilder(loc, block, block->end()),
      extents(std::make_unique<ExtentBuilder>(shapes, *this, loc)) {}

void TensorBuilder::buildIn(Block *block, Extent condition,
                            function_ref<void()> build) {
  InsertionGuard guard(*this);
  ExtentPool::Scope scope(getPool());
  getPool().assume(condition);
  setInsertionPointToEnd(block);
  auto outer = std::exchange(
      extents, std::make_unique<ExtentBuilder>(shapes, *this, getLoc()));
  build();
  extents = std::move(outer);
}

bool TensorBuilder::isKnownOutside(Extent extent, Block *block) {
  return llvm::none_of(getPool().getSymbols(extent), [&](AtomId symbol) {
    return Value(shapes.getOrigin(symbol)->value).getParentBlock() == block;
  });
}

void TensorBuilder::fail(const Twine &message) {
  if (!std::exchange(isBroken, true))
    emitError(message);
}

void TensorBuilder::addCheck(const Requirement &requirement) {
  Extent condition = getPool().simplify(requirement.condition);
  if (condition.is(0))
    fail(requirement.message.str());
  if (isBroken || condition.is(1))
    return;
  einrt::AssertOp::create(*this, *extents, requirement);
  getPool().assume(condition);
}

void TensorBuilder::finish() {
  drafts.dropAllReferences();
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*getInsertionBlock())))
    if (isOpTriviallyDead(&op) && !checkedOps.contains(&op))
      op.erase();
}

/// Verifies an op and those in it. `mlir::verify` would also check dominance,
/// for which it numbers the growing block anew at each loop, in quadratic time.
static bool isValid(Operation *root) {
  auto check = [](Operation *op) {
    return WalkResult(
        success(succeeded(op->getName().verifyInvariants(op)) &&
                succeeded(op->getName().verifyRegionInvariants(op))));
  };
  return !root->walk(check).wasInterrupted();
}

Value TensorBuilder::add(Operation *op, int64_t rank) {
  Value result = op->getResult(0);
  if (rank > kMaxRank)
    fail("rank " + Twine(rank) + " is over the limit of rank " +
         Twine(kMaxRank));
  isBroken = isBroken || !isValid(op);
  if (!isBroken && failed(shapes.evaluate(op)))
    fail(shapes.getError().value_or(""));
  if (!isBroken && !shapes.getShape(result))
    fail("cannot infer the rank of the result: " + shapes.getOpenQuestion());
  if (isBroken)
    return tensor::EmptyOp::create(*this, SmallVector<int64_t>(rank, 1),
                                   getElementTypeOrSelf(result));
  if (!shapes.getRequirements().empty())
    checkedOps.insert(op);
  // Other ops tie their result's type to their operands'.
  Type sharpest = shapes.getSharpestType(result);
  if (isa<EinDialect>(op->getDialect()) && result.getType() != sharpest) {
    result.setType(sharpest);
    // The elements of a result are tracked only once its type is static, so the
    // op is evaluated again.
    (void)shapes.evaluate(op);
  }
  return sharpen(result);
}

// Integers

Value TensorBuilder::getIndex(Extent extent) {
  Value index = extents->getIndex(extent);
  shapes.setElements(index, extent);
  return index;
}

OpFoldResult TensorBuilder::getMixed(Extent extent) {
  extent = getPool().simplify(extent);
  std::optional<int64_t> known = extent.getConstant();
  return known && ShapedType::isStatic(*known)
             ? OpFoldResult(getIndexAttr(*known))
             : getIndex(extent);
}

SmallVector<OpFoldResult> TensorBuilder::getMixed(ArrayRef<Extent> list) {
  return llvm::map_to_vector(list,
                             [&](Extent extent) { return getMixed(extent); });
}

Shape TensorBuilder::getIntegers(Value tensor) {
  std::optional<Shape> elements = shapes.getElements(tensor);
  if (!elements)
    fail(llvm::formatv("expected at most {0} integers, and a fixed number of "
                       "them, but got a {1}",
                       kMaxRank, tensor.getType()));
  return elements.value_or(Shape());
}

std::optional<Shape> TensorBuilder::getKnownIntegers(Value tensor) {
  return knownLists.contains(tensor) ? shapes.getElements(tensor)
                                     : std::nullopt;
}

Value TensorBuilder::makeIntegers(ArrayRef<Extent> elements, Type element,
                                  bool isScalar) {
  auto type = RankedTensorType::get(
      isScalar ? ArrayRef<int64_t>() : ArrayRef<int64_t>(llvm::size(elements)),
      element);
  if (llvm::all_of(elements,
                   [](Extent extent) { return extent.getConstant(); }))
    return makeConstant(DenseElementsAttr::get(
        type, llvm::map_to_vector(elements, [&](Extent extent) {
          return APInt(64, extent.estimate())
              .sextOrTrunc(element.getIntOrFloatBitWidth());
        })));
  SmallVector<Value> scalars;
  for (Extent extent : elements)
    scalars.push_back(
        element.isInteger(1)
            ? extents->getCondition(ne(extent, 0))
            : createOrFold<arith::IndexCastOp>(element, getIndex(extent)));
  Value list = tensor::FromElementsOp::create(*this, type, scalars);
  shapes.setElements(list, elements);
  knownLists.insert(list);
  return list;
}

/// The elements, in row-major order, of a short chain of static views of a
/// known list. PyTorch reorders the amounts of each Pad so, as a matrix, and
/// shape rules track only the elements of lists.
static std::optional<Shape> readThroughViews(TensorBuilder &builder,
                                             Value tensor, int depth = 0) {
  constexpr int kMaxViews = 8;
  if (std::optional<Shape> known = builder.getKnownIntegers(tensor))
    return known;
  Operation *op = tensor.getDefiningOp();
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (depth == kMaxViews || !type || !type.hasStaticShape() ||
      !isa_and_present<ReshapeOp, TransposeOp, tensor::ExtractSliceOp>(op))
    return std::nullopt;
  std::optional<Shape> source =
      readThroughViews(builder, op->getOperand(0), depth + 1);
  if (!source || source->empty() || isa<ReshapeOp>(op))
    return source;

  SmallVector<int64_t> strides = computeStrides(
      cast<RankedTensorType>(op->getOperand(0).getType()).getShape());
  auto dot = [](ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
    return std::inner_product(lhs.begin(), lhs.end(), rhs.begin(), int64_t(0));
  };
  int64_t offset = 0;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    if (op->getNumOperands() > 1 || type.getRank() != llvm::size(strides))
      return std::nullopt;
    offset = dot(slice.getStaticOffsets(), strides);
    // The step of an axis of one element may be large enough to overflow.
    for (auto [stride, step, size] :
         llvm::zip(strides, slice.getStaticStrides(), type.getShape()))
      stride *= size > 1 ? step : 0;
  } else {
    strides =
        llvm::map_to_vector(cast<TransposeOp>(op).getAxes(), [&](int64_t axis) {
          return strides[axis < 0 ? axis + type.getRank() : axis];
        });
  }
  Shape elements;
  SmallVector<int64_t> rowMajor = computeStrides(type.getShape());
  for (int64_t index : llvm::seq(type.getNumElements()))
    elements.push_back(
        (*source)[offset + dot(delinearize(index, rowMajor), strides)]);
  return elements;
}

Value TensorBuilder::foldIntegers(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (!isBroken && isa_and_present<ReshapeOp>(op) && getRank(tensor) == 1 &&
      getRank(op->getOperand(0)) > 1)
    if (std::optional<Shape> elements = readThroughViews(*this, tensor))
      return makeIntegers(*elements, getElementTypeOrSelf(tensor));
  if (isBroken || !op || knownLists.contains(tensor) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return knownLists.contains(operand);
      }))
    return tensor;
  std::optional<Shape> elements = shapes.getElements(tensor);
  return elements && getRank(tensor) <= 1 &&
                 isIndependentOf(shapes, *elements, op)
             ? makeIntegers(*elements, getElementTypeOrSelf(tensor),
                            getRank(tensor) == 0)
             : tensor;
}

Value TensorBuilder::makeConstant(ElementsAttr value) {
  Value result = add(arith::ConstantOp::create(*this, cast<TypedAttr>(value)),
                     value.getShapedType().getRank());
  if (isa<DenseIntElementsAttr>(value) && getRank(result) <= 1)
    knownLists.insert(result);
  return result;
}

Value TensorBuilder::makeSplat(Value like, double value) {
  Type element = getElementTypeOrSelf(like);
  Attribute scalar = isa<FloatType>(element)
                         ? Attribute(getFloatAttr(element, value))
                         : getIntegerAttr(element, static_cast<int64_t>(value));
  return broadcast(makeConstant(DenseElementsAttr::get(
                       RankedTensorType::get({}, element), scalar)),
                   getShape(like));
}

Value TensorBuilder::extractScalar(Value tensor) {
  Operation *op =
      tensor::ExtractOp::create(*this, reshape(tensor, {}), ValueRange());
  (void)shapes.evaluate(op);
  return op->getResult(0);
}

// Views and products

static Type getUnranked(Value tensor) {
  return UnrankedTensorType::get(getElementTypeOrSelf(tensor));
}

template <typename Op>
static Value buildWithEntries(TensorBuilder &builder, Value tensor,
                              ArrayRef<Extent> entries) {
  if (builder.getPool().provesEqual(builder.getShape(tensor), entries))
    return tensor;
  auto [constants, values] = decomposeMixedValues(builder.getMixed(entries));
  return builder.add(Op::create(builder, getUnranked(tensor), tensor, values,
                                Value(),
                                builder.getDenseI64ArrayAttr(constants)),
                     llvm::size(entries));
}

Value TensorBuilder::reshape(Value tensor, ArrayRef<Extent> shape) {
  return foldIntegers(buildWithEntries<ReshapeOp>(*this, tensor, shape));
}

Value TensorBuilder::broadcast(Value tensor, ArrayRef<Extent> shape) {
  std::optional<Shape> known = getKnownIntegers(tensor);
  int64_t count =
      shape.size() == 1 ? shape.front().getConstant().value_or(0) : 0;
  if (known && known->size() == 1 && count > 0 && count <= kMaxRank)
    return makeIntegers(Shape(count, known->front()),
                        getElementTypeOrSelf(tensor));
  return buildWithEntries<BroadcastOp>(*this, tensor, shape);
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> axes) {
  return add(TransposeOp::create(*this, getUnranked(tensor), tensor, axes),
             getRank(tensor));
}

Value TensorBuilder::einsum(StringRef equation, ValueRange inputs,
                            int64_t rank) {
  return add(EinsumOp::create(*this, getUnranked(inputs.front()), equation,
                              inputs, ArrayAttr()),
             rank);
}

/// Whether `other` is 1 exactly when `extent` is.
static bool isOneAlike(Extent extent, Extent other) {
  ExtentPool &pool = extent.getPool();
  auto getRangeIf = [&](Extent condition) {
    ExtentPool::Scope scope(pool);
    pool.assume(condition);
    return pool.getRange(pool.simplify(other));
  };
  Interval ifOne = getRangeIf(eq(extent, 1));
  return ifOne.lower == 1 && ifOne.upper == 1 &&
         !getRangeIf(ge(extent, 2)).contains(1) &&
         !getRangeIf(eq(extent, 0)).contains(1);
}

Extent TensorBuilder::getCommonExtent(Extent lhs, Extent rhs) {
  if (rhs.is(1) || getPool().provesEqual(lhs, rhs))
    return lhs;
  if (lhs.is(1))
    return rhs;
  // If both are 1 under the same condition, neither is broadcast and they must
  // be equal. An example is a sequence's length and that of a table sliced to
  // it.
  if (!lhs.getConstant() && !rhs.getConstant() &&
      (isOneAlike(lhs, rhs) || isOneAlike(rhs, lhs))) {
    require(eq(lhs, rhs), "cannot broadcast extents ", lhs, " and ", rhs);
    return getPool().simplify(lhs);
  }
  return getPool().apply(AtomKind::Broadcast, {lhs, rhs});
}

Shape TensorBuilder::getCommonShape(ArrayRef<Extent> lhs,
                                    ArrayRef<Extent> rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  Shape common(lhs);
  for (auto [extent, other] :
       llvm::zip(llvm::reverse(common), llvm::reverse(rhs)))
    extent = getCommonExtent(extent, other);
  return common;
}

SmallVector<Value> TensorBuilder::broadcastAll(ValueRange tensors) {
  Shape common;
  for (Value tensor : tensors)
    common = getCommonShape(common, getShape(tensor));
  SmallVector<Value> results;
  for (Value tensor : tensors)
    results.push_back(broadcast(tensor, common));
  for (Value &result : results)
    result = sharpen(result);
  return results;
}

Value TensorBuilder::sharpen(Value tensor) {
  Type sharpest = shapes.getSharpestType(tensor);
  return sharpest == tensor.getType()
             ? tensor
             : add(tensor::CastOp::create(*this, sharpest, tensor),
                   getRank(tensor));
}

Value TensorBuilder::toChannelsLast(Value image) {
  auto axes = llvm::to_vector(llvm::seq(getRank(image)));
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return transpose(image, axes);
}

Value TensorBuilder::fromChannelsLast(Value tensor) {
  auto axes = llvm::to_vector(llvm::seq(getRank(tensor)));
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return transpose(tensor, axes);
}

// Elements

Value TensorBuilder::map(ValueRange tensors,
                         function_ref<Operation *(ValueRange)> build) {
  SmallVector<Value> operands = broadcastAll(tensors);
  return add(build(operands), getRank(operands.front()));
}

Value TensorBuilder::compare(arith::CmpFPredicate ofFloats,
                             arith::CmpIPredicate ofIntegers, Value lhs,
                             Value rhs) {
  return map({lhs, rhs}, [&](ValueRange x) -> Operation * {
    Type type = cast<ShapedType>(x[0].getType()).clone(getI1Type());
    if (isFloat(lhs))
      return arith::CmpFOp::create(*this, type, ofFloats, x[0], x[1]);
    return arith::CmpIOp::create(*this, type, ofIntegers, x[0], x[1]);
  });
}

Value TensorBuilder::convert(Value tensor, Type to, bool isUnsigned) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == to)
    return tensor;
  if (to.isInteger(1))
    return compare(arith::CmpFPredicate::UNE, arith::CmpIPredicate::ne, tensor,
                   makeSplat(tensor, 0));
  if ((from.isBF16() || to.isBF16()) && !from.isF32() && !to.isF32())
    return convert(convert(tensor, getF32Type(), isUnsigned), to, isUnsigned);
  return map(tensor, [&](ValueRange x) {
    return buildCast(*this, getLoc(), x[0], to, isUnsigned).getDefiningOp();
  });
}

Value TensorBuilder::makeFilled(ArrayRef<Extent> shape, Value scalar) {
  return add(
      linalg::FillOp::create(*this, scalar, makeEmpty(shape, scalar.getType())),
      llvm::size(shape));
}

Value TensorBuilder::makeEmpty(ArrayRef<Extent> shape, Type element) {
  for (Extent extent : shape)
    require(ge(extent, 0), "shape ", Shape(shape), " has a negative extent");
  SmallVector<OpFoldResult> sizes =
      getMixed(isBroken ? Shape(shape.size(), constant(1)) : Shape(shape));
  return add(tensor::EmptyOp::create(*this, sizes, element), llvm::size(shape));
}

Value TensorBuilder::generate(
    ArrayRef<Extent> shape, Type element, ValueRange inputs, int64_t firstAxis,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange, ValueRange)> body) {
  Value empty = makeEmpty(shape, element);
  if (isBroken)
    return empty;
  AffineMap all = getMultiDimIdentityMap(shape.size());
  SmallVector<AffineMap> maps;
  for (Value input : inputs)
    maps.push_back(all.getSliceMap(firstAxis, getRank(input)));
  maps.push_back(all);
  auto op = linalg::GenericOp::create(
      *this, empty.getType(), inputs, empty, maps,
      SmallVector<utils::IteratorType>(shape.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &inner, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder nested(loc, inner);
        SmallVector<Value> indices;
        for (size_t axis = 0; axis < shape.size(); ++axis)
          indices.push_back(linalg::IndexOp::create(nested, axis));
        linalg::YieldOp::create(nested,
                                body(nested, indices, elements.drop_back()));
      });
  return add(op, llvm::size(shape));
}

static bool combinesFloats(arith::AtomicRMWKind kind) {
  using Kind = arith::AtomicRMWKind;
  return llvm::is_contained({Kind::addf, Kind::mulf, Kind::maximumf,
                             Kind::minimumf, Kind::maxnumf, Kind::minnumf},
                            kind);
}

Value TensorBuilder::reduce(Value tensor, ArrayRef<bool> isReduced,
                            arith::AtomicRMWKind kind) {
  Shape shape = getShape(tensor), kept;
  SmallVector<int64_t> axes;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (isReduced[axis])
      axes.push_back(static_cast<int64_t>(axis));
    else
      kept.push_back(extent);
  }
  Type element = getElementTypeOrSelf(tensor);
  if (combinesFloats(kind) != isFloat(tensor)) {
    fail(llvm::formatv("expected {0}, but got elements of {1}",
                       isFloat(tensor) ? "integers" : "floats", element));
    return makeEmpty(shape, element);
  }
  Value start = arith::getIdentityValue(kind, element, *this, getLoc());
  Value filled = makeFilled(kept, start);
  auto combine = [&](OpBuilder &inner, Location loc, ValueRange pair) {
    linalg::YieldOp::create(
        inner, loc, arith::getReductionOp(kind, inner, loc, pair[1], pair[0]));
  };
  Value result = add(
      linalg::ReduceOp::create(*this, sharpen(tensor), filled, axes, combine),
      llvm::size(kept));
  return add(UnsqueezeOp::create(*this, getUnranked(result), result,
                                 ValueRange(), Value(),
                                 getDenseI64ArrayAttr(axes)),
             llvm::size(shape));
}
