//===- ShapeContext.cpp - Evaluation of shape rules -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ShapeContext.h"
#include "Dialect/Ein/EinOps.h"
#include "Support/Limits.h"
#include "UpstreamRules.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::ein;

Message &Message::operator<<(const Twine &text) {
  pieces.back() += text.str();
  return *this;
}

Message &Message::operator<<(Extent number) {
  if (std::optional<int64_t> value = number.getConstant())
    return *this << *value;
  numbers.push_back(number);
  pieces.emplace_back();
  return *this;
}

Message &Message::operator<<(const Shape &shape) {
  *this << "[";
  llvm::interleave(
      shape, [&](Extent extent) { *this << extent; }, [&] { *this << ", "; });
  return *this << "]";
}

std::string Message::str() const { return llvm::join(pieces, "?"); }

SmallVector<int64_t> ein::getStaticShape(ArrayRef<Extent> shape) {
  SmallVector<int64_t> extents;
  for (Extent extent : shape)
    extents.push_back(extent.getConstant().value_or(ShapedType::kDynamic));
  return extents;
}

static int64_t getSizeHint(Value value, int64_t axis) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && argument.getOwner()->isEntryBlock())
    if (auto function = dyn_cast_or_null<FunctionOpInterface>(
            argument.getOwner()->getParentOp()))
      if (auto hint = function.getArgAttrOfType<DenseI64ArrayAttr>(
              argument.getArgNumber(), EinDialect::kSizeHintAttrName))
        return hint[axis];
  return ExtentPool::kDefaultHint;
}

Extent ShapeContext::createSymbol(SymbolOrigin origin) {
  if (!pool.hasSymbols())
    return pool.symbol();
  origins[pool.getNumAtoms()] = origin;
  if (origin.kind == SymbolOrigin::Dim)
    return pool.symbol({0, INT64_MAX}, getSizeHint(origin.value, origin.index));
  if (getElementTypeOrSelf(origin.value).isInteger(1))
    return pool.symbol({0, 1}, 1);
  return pool.symbol();
}

const SymbolOrigin *ShapeContext::getOrigin(AtomId symbol) const {
  auto found = origins.find(symbol);
  return found == origins.end() ? nullptr : &found->second;
}

Shape ShapeContext::simplify(ArrayRef<Extent> extents) {
  Shape result;
  for (Extent extent : extents)
    result.push_back(pool.simplify(extent));
  return result;
}

/// Replaces each unknown or very large extent by a new symbol. That bounds the
/// time to evaluate one op.
Shape ShapeContext::abbreviate(ArrayRef<Extent> extents, Value value,
                               SymbolOrigin::SymbolKind kind) {
  constexpr uint64_t kMaxWeight = 96;
  Shape result(extents);
  for (auto [index, extent] : llvm::enumerate(result))
    if (!extent || pool.getWeight(extent) > kMaxWeight)
      extent = createSymbol({value, kind, static_cast<int64_t>(index)});
  return result;
}

std::optional<Shape> ShapeContext::getShape(Value value) {
  if (definingOp && value.getDefiningOp() == definingOp &&
      unwieldyShapes.contains(value))
    return unwieldyShapes[value];
  if (auto found = shapes.find(value); found != shapes.end())
    return simplify(found->second);
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type || !type.hasRank())
    return std::nullopt;
  Shape shape;
  for (int64_t extent : type.getShape())
    shape.push_back(ShapedType::isDynamic(extent) ? Extent()
                                                  : constant(extent));
  return shapes[value] = abbreviate(shape, value, SymbolOrigin::Dim);
}

Shape ShapeContext::getRankedShape(Value value) {
  std::optional<Shape> shape = getShape(value);
  assert(shape && "expected a value of known rank");
  return std::move(shape).value_or(Shape());
}

Shape ShapeContext::getDefiningShape(Value value) {
  auto found = unwieldyShapes.find(value);
  return found == unwieldyShapes.end() ? getRankedShape(value) : found->second;
}

void ShapeContext::setShape(Value value, ArrayRef<Extent> extents) {
  Shape shape(extents);
  auto type = cast<ShapedType>(value.getType());
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (!extent)
      extent =
          createSymbol({value, SymbolOrigin::Dim, static_cast<int64_t>(axis)});
  if (type.hasRank()) {
    if (type.getRank() != static_cast<int64_t>(shape.size())) {
      fail("the result has shape ", shape, ", but is declared with rank ",
           type.getRank());
      return;
    }
    for (int64_t axis = 0; axis < type.getRank(); ++axis) {
      if (type.isDynamicDim(axis))
        continue;
      require(eq(shape[axis], type.getDimSize(axis)), "axis ", axis,
              " of the result has extent ", shape[axis],
              ", but is declared as ", type.getDimSize(axis));
      shape[axis] = constant(type.getDimSize(axis));
    }
  }
  if (error)
    return;
  shape = simplify(shape);
  if ((shapes[value] = abbreviate(shape, value, SymbolOrigin::Dim)) != shape)
    unwieldyShapes[value] = shape;
}

/// Returns how many integers the context tracks in a value of this type, or
/// nothing if it tracks none. It ignores narrow integers, which hold data and
/// not extents, and often wrap around.
static std::optional<int64_t> getNumTracked(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!element.isIndex() && !element.isInteger(1) && !element.isInteger(32) &&
      !element.isInteger(64))
    return std::nullopt;
  if (type == element)
    return 1;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && tensor.hasStaticShape() && tensor.getRank() <= 1 &&
      tensor.getNumElements() <= kMaxRank)
    return tensor.getNumElements();
  return std::nullopt;
}

static SymbolOrigin::SymbolKind getContentKind(Value value) {
  return isa<TensorType>(value.getType()) ? SymbolOrigin::Element
                                          : SymbolOrigin::Scalar;
}

std::optional<Shape> ShapeContext::getElements(Value value) {
  if (auto found = elements.find(value); found != elements.end())
    return simplify(found->second);
  std::optional<int64_t> count = getNumTracked(value.getType());
  if (!count)
    return std::nullopt;
  return elements[value] =
             abbreviate(Shape(*count), value, getContentKind(value));
}

void ShapeContext::setElements(Value value, ArrayRef<Extent> contents) {
  if (getNumTracked(value.getType()) == static_cast<int64_t>(contents.size()))
    elements[value] = abbreviate(contents, value, getContentKind(value));
}

Extent ShapeContext::getScalar(OpFoldResult scalar) {
  assert(scalar && "expected a constant or a value");
  if (auto attribute = dyn_cast<Attribute>(scalar)) {
    // `getInt` extends the sign, which would make `true` -1.
    auto flag = dyn_cast<BoolAttr>(attribute);
    return constant(flag ? flag.getValue()
                         : cast<IntegerAttr>(attribute).getInt());
  }
  auto value = cast<Value>(scalar);
  std::optional<Shape> contents = getElements(value);
  return contents ? contents->front()
                  : createSymbol({value, SymbolOrigin::Scalar, 0});
}

Shape ShapeContext::getScalars(ArrayRef<OpFoldResult> values) {
  Shape result;
  for (OpFoldResult value : values)
    result.push_back(getScalar(value));
  return result;
}

Type ShapeContext::getSharpestType(Value value) {
  auto type = dyn_cast<TensorType>(value.getType());
  std::optional<Shape> shape = type ? getShape(value) : std::nullopt;
  if (!shape)
    return value.getType();
  return type.cloneWith(getStaticShape(*shape), type.getElementType());
}

void ShapeContext::addRequirement(Extent condition, Message message) {
  condition = pool.simplify(condition);
  if (condition.is(0)) {
    error = message.str();
  } else if (!condition.is(1)) {
    requirements.push_back({condition, std::move(message)});
    pool.assume(condition);
  }
}

LogicalResult ShapeContext::evaluate(Operation *op) {
  requirements.clear();
  error.reset();
  openQuestion = {};
  if (auto rule = dyn_cast<ShapeRuleOpInterface>(op))
    rule.applyShapeRule(*this);
  else
    applyGenericShapeRule(op, *this);
  return failure(error.has_value());
}

LogicalResult ShapeContext::evaluateWithProducers(Operation *op) {
  // The bounds keep a pattern's cost independent of the size of the function.
  // Shape arithmetic takes many ops, but their rules are cheap.
  int integerBudget = 64, tensorBudget = 10;
  llvm::SmallSetVector<Operation *, 16> nearest;
  nearest.insert(op);
  for (size_t next = 0; next < nearest.size(); ++next) {
    for (Value operand : nearest[next]->getOperands()) {
      auto type = dyn_cast<ShapedType>(operand.getType());
      bool isData = type && !getNumTracked(type);
      int &budget = isData ? tensorBudget : integerBudget;
      if (operand.getDefiningOp() && !(isData && type.hasStaticShape()) &&
          budget > 0 && nearest.insert(operand.getDefiningOp()))
        --budget;
    }
  }

  DenseSet<Operation *> visited;
  std::function<bool(Operation *)> visit = [&](Operation *current) {
    if (!nearest.contains(current) || !visited.insert(current).second)
      return true;
    return llvm::all_of(current->getOperands(),
                        [&](Value v) { return visit(v.getDefiningOp()); }) &&
           succeeded(evaluate(current));
  };
  return success(visit(op));
}
