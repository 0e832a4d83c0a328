//===- OpSupport.cpp - What the ein ops share -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpSupport.h"
#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace mlir::ein;

bool ein::detail::requireRankLimit(ShapeContext &context, int64_t rank) {
  return context.require(context.constant(rank <= kMaxRank), "rank ", rank,
                         " is over the limit of rank ", kMaxRank);
}

/// Checks the rank and the static extents against their limits. Dynamic sizes
/// are checked where they are allocated.
static void requireSizeLimit(ShapeContext &context, const Shape &shape,
                             Type element) {
  ein::detail::requireRankLimit(context, shape.size());
  Shape factors{context.constant(getElementBytes(element))};
  llvm::copy_if(shape, std::back_inserter(factors),
                [](Extent extent) { return extent.getConstant(); });
  context.require(context.getPool().apply(AtomKind::ProductFits, factors),
                  "shape ", shape, " is over the limit of int64 bytes");
}

void ein::detail::defineResult(ShapeContext &context, Operation *op,
                               const std::optional<Shape> &shape) {
  if (!shape || context.getError())
    return;
  Value result = op->getResult(0);
  context.setShape(result, *shape);
  if (context.getError())
    return;
  requireSizeLimit(context, context.getRankedShape(result),
                   getElementTypeOrSelf(result));
  // The context tracks the elements of short vectors only.
  if (op->hasTrait<Reshaping>() || op->hasTrait<IdentityOnVectors>())
    if (std::optional<Shape> elements = context.getElements(op->getOperand(0)))
      context.setElements(result, *elements);
}

Speculation::Speculatability
ein::detail::getSpeculatabilityByRule(Operation *op) {
  ShapeContext context;
  bool isRanked =
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>);
  return isRanked && succeeded(context.evaluate(op)) &&
                 context.getRequirements().empty() &&
                 context.getOpenQuestion().empty()
             ? Speculation::Speculatable
             : Speculation::NotSpeculatable;
}

LogicalResult ein::detail::verifyByRule(Operation *op) {
  // This runs after every pass, so it checks only static facts. The others are
  // left to `--ein-insert-checks`.
  ShapeContext context;
  context.getPool().forgoSymbols();
  Type element = getElementTypeOrSelf(op->getResult(0));
  // Each tensor holds data, except for a list op's tensor of integers.
  OperandRange operands = op->getOperands();
  for (Value operand :
       isa<IntegerListOpInterface>(op) ? operands.take_front() : operands) {
    auto type = dyn_cast<TensorType>(operand.getType());
    if (!type)
      continue;
    if (type.getElementType() != element)
      return op->emitOpError("has an operand of ")
             << type.getElementType() << " but a result of " << element;
    if (std::optional<Shape> shape = context.getShape(operand))
      requireSizeLimit(context, *shape, element);
  }
  if (!context.getError())
    (void)context.evaluate(op);
  if (const std::optional<std::string> &error = context.getError())
    return op->emitError(*error);
  return success();
}

LogicalResult ein::detail::reifyByRule(OpBuilder &builder, Operation *op,
                                       ReifiedRankedShapedTypeDims &shapes) {
  ShapeContext context;
  Value result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || failed(context.evaluate(op)))
    return failure();
  Shape shape = context.getDefiningShape(result);
  for (AtomId symbol : context.getPool().getSymbols(shape))
    if (context.getOrigin(symbol)->value == result)
      return failure();

  ExtentBuilder extents(context, builder, op->getLoc());
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  for (auto [axis, extent] : llvm::enumerate(shape))
    sizes.push_back(type.isDynamicDim(axis) ? extents.getIndex(extent)
                                            : extents.getMixed(extent));
  return success();
}

LogicalResult ein::detail::inferType(ShapeContext &context,
                                     const std::optional<Shape> &shape,
                                     ValueRange operands,
                                     std::optional<Location> loc,
                                     SmallVectorImpl<Type> &types) {
  if (operands.empty())
    return emitOptionalError(loc, "expected an operand");
  // An op that is provably invalid gets a type all the same, so that a builder
  // does not abort and the verifier can report the fault.
  Type element = getElementTypeOrSelf(operands.front());
  if (!shape || context.getError()) {
    types.push_back(UnrankedTensorType::get(element));
    return success();
  }
  SmallVector<int64_t> extents;
  for (Extent extent : *shape)
    extents.push_back(
        extent ? getStaticShape(context.getPool().simplify(extent)).front()
               : ShapedType::kDynamic);
  types.push_back(RankedTensorType::get(extents, element));
  return success();
}

ParseResult ein::detail::parseListOp(OpAsmParser &parser, OperationState &state,
                                     StringRef keyword,
                                     DenseI64ArrayAttr &staticEntries,
                                     MutableArrayRef<int32_t> segments) {
  SmallVector<OpAsmParser::UnresolvedOperand> tensors(1), indices;
  if (parser.parseOperand(tensors.front()))
    return failure();
  if (succeeded(parser.parseOptionalKeyword(keyword))) {
    OpAsmParser::UnresolvedOperand entries;
    OptionalParseResult asTensor = parser.parseOptionalOperand(entries);
    if (asTensor.has_value())
      tensors.push_back(entries);
    if (asTensor.has_value()
            ? *asTensor
            : parseDynamicIndexList(parser, indices, staticEntries))
      return failure();
  }

  FunctionType type;
  SMLoc typeLoc = parser.getCurrentLocation();
  SmallVector<Value> resolved;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(tensors, type.getInputs(), typeLoc, resolved))
    return failure();
  state.addOperands(resolved.front());
  if (parser.resolveOperands(indices, parser.getBuilder().getIndexType(),
                             state.operands))
    return failure();
  state.addOperands(ArrayRef(resolved).drop_front());
  state.addTypes(type.getResults());
  segments[0] = 1;
  segments[1] = static_cast<int32_t>(indices.size());
  segments[2] = static_cast<int32_t>(tensors.size()) - 1;
  return success();
}

void ein::detail::printListOp(OpAsmPrinter &printer, Operation *op,
                              StringRef keyword,
                              DenseI64ArrayAttr staticEntries,
                              OperandRange dynamicEntries, Value entryTensor) {
  printer << ' ' << op->getOperand(0);
  SmallVector<Type> types{op->getOperand(0).getType()};
  if (entryTensor) {
    printer << ' ' << keyword << ' ' << entryTensor;
    types.push_back(entryTensor.getType());
  } else if (staticEntries) {
    printer << ' ' << keyword << ' ';
    printDynamicIndexList(printer, op, dynamicEntries, staticEntries);
  }
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  printer.printFunctionalType(types, op->getResultTypes());
}

std::optional<Shape> ein::detail::getEntries(ShapeContext &context,
                                             DenseI64ArrayAttr staticEntries,
                                             ValueRange dynamicEntries,
                                             Value entryTensor) {
  if (!staticEntries == !entryTensor)
    return context.fail("expected either a list or a tensor of integers");
  ArrayRef<int64_t> list =
      staticEntries ? staticEntries.asArrayRef() : ArrayRef<int64_t>();
  if (llvm::count(list, ShapedType::kDynamic) != llvm::size(dynamicEntries))
    return context.fail("the list's dynamic entries do not match its values");
  requireRankLimit(
      context, entryTensor
                   ? cast<ShapedType>(entryTensor.getType()).getNumElements()
                   : static_cast<int64_t>(list.size()));
  if (context.getError())
    return std::nullopt;
  if (entryTensor)
    return context.getElements(entryTensor);
  return context.getScalars(
      getMixedValues(list, dynamicEntries, staticEntries.getContext()));
}

std::optional<Shape> ein::detail::normalizeAxes(ShapeContext &context,
                                                const Shape &axes,
                                                int64_t rank) {
  Shape normalized;
  for (Extent axis : axes) {
    if (!context.require(ge(axis, -rank) & lt(axis, rank), "axis ", axis,
                         " is out of range for rank ", rank))
      return std::nullopt;
    axis = select(lt(axis, 0), axis + rank, axis);
    Extent distinct = context.constant(1);
    for (Extent earlier : normalized)
      distinct = distinct & ne(axis, earlier);
    if (!context.require(distinct, "axis ", axis, " is repeated in ", axes))
      return std::nullopt;
    normalized.push_back(axis);
  }
  return normalized;
}

Shape ein::detail::preferConstants(Shape entries, ArrayRef<Extent> shape) {
  for (auto [entry, extent] : llvm::zip(entries, shape))
    if (extent.getConstant())
      entry = extent;
  return entries;
}

Shape ein::detail::inferLoneExtent(ArrayRef<Extent> shape) {
  auto isDynamic = [](Extent extent) { return !extent.getConstant(); };
  Shape entries(shape);
  if (llvm::count_if(shape, isDynamic) == 1 &&
      llvm::none_of(shape, [](Extent extent) { return extent.is(0); }))
    *llvm::find_if(entries, isDynamic) = shape.front().getPool().constant(-1);
  return entries;
}
