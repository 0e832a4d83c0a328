//===- LinalgBuilder.cpp - Builds linalg ops for ein ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LinalgBuilder.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "SumBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ein;

Value LinalgBuilder::buildEmpty(ArrayRef<Extent> shape, Type element) {
  return tensor::EmptyOp::create(builder, loc, extents.getMixed(shape),
                                 element);
}

SmallVector<AffineExpr> LinalgBuilder::getLoops(size_t count) {
  return SmallVector<AffineExpr>(
      builder.getMultiDimIdentityMap(count).getResults());
}

/// Returns the access that reads `source` as if it were broadcast to `target`
/// and subscripted by `indices`. Returns nothing if it is not known until run
/// time whether some axis is broadcast.
std::optional<LinalgBuilder::Subscripted>
LinalgBuilder::readBroadcast(Value source, const Shape &target,
                             ArrayRef<AffineExpr> indices) {
  Shape shape = context.getRankedShape(source);
  Subscripted access{source, {}};
  for (auto [from, to, index] :
       llvm::zip(shape, ArrayRef(target).take_back(shape.size()),
                 indices.take_back(shape.size()))) {
    if (context.getPool().provesEqual(from, to))
      access.indices.push_back(index);
    else if (from.is(1))
      access.indices.push_back(builder.getAffineConstantExpr(0));
    else
      return std::nullopt;
  }
  return access;
}

/// Folds the transposes and squeezes that produce the accessed tensor into the
/// subscripts, so that the loop nest reads their source directly. Broadcasts
/// and unsqueezes are folded too if `throughBroadcasts` is set. At most
/// `budget` ops are folded.
LinalgBuilder::Subscripted
LinalgBuilder::lookThroughViews(Subscripted access, bool throughBroadcasts,
                                int budget) {
  Operation *view = access.tensor.getDefiningOp();
  if (budget == 0 ||
      !isa_and_nonnull<TransposeOp, BroadcastOp, UnsqueezeOp, SqueezeOp>(view))
    return access;
  std::optional<Subscripted> source =
      Subscripted{view->getOperand(0), access.indices};
  if (auto transpose = dyn_cast<TransposeOp>(view)) {
    applyPermutationToVector(
        source->indices, invertPermutationVector(transpose.getPermutation()));
  } else if (isa<BroadcastOp>(view) && throughBroadcasts) {
    source = readBroadcast(
        source->tensor, context.getRankedShape(access.tensor), access.indices);
  } else if (view->getNumOperands() > 1 || isa<BroadcastOp>(view)) {
    return access;
  } else if (auto squeeze = dyn_cast<SqueezeOp>(view)) {
    for (int64_t axis :
         squeeze.getStaticEntries().value_or(ArrayRef<int64_t>()))
      source->indices.insert(source->indices.begin() + axis,
                             builder.getAffineConstantExpr(0));
  } else if (throughBroadcasts) {
    ArrayRef<int64_t> axes =
        cast<UnsqueezeOp>(view).getStaticEntries().value_or(
            ArrayRef<int64_t>());
    for (int64_t axis : llvm::reverse(axes))
      source->indices.erase(source->indices.begin() + axis);
  } else {
    return access;
  }
  return source ? lookThroughViews(*source, throughBroadcasts, budget - 1)
                : access;
}

/// Builds a `linalg.generic` of `numLoops` loops. The outermost loops are
/// parallel and index the outputs' axes in order; the rest are reductions.
SmallVector<Value> LinalgBuilder::buildGeneric(ArrayRef<Subscripted> inputs,
                                               ValueRange outputs,
                                               size_t numLoops, Body body) {
  MLIRContext *ir = builder.getContext();
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Subscripted &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(AffineMap::get(numLoops, 0, input.indices, ir));
  }
  size_t rank = cast<ShapedType>(outputs.front().getType()).getRank();
  maps.append(outputs.size(), AffineMap::get(numLoops, 0, getLoops(rank), ir));
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.resize(numLoops, utils::IteratorType::reduction);
  return linalg::GenericOp::create(
             builder, loc, outputs.getTypes(), tensors, outputs, maps,
             iterators,
             [&](OpBuilder &nested, Location, ValueRange args) {
               linalg::YieldOp::create(nested, loc, body(nested, args));
             })
      .getResults();
}

/// Whether there are two factors, and each element of either is likely to serve
/// so many results that it pays to take its exponential only once.
static bool reusesBothFactors(ArrayRef<SumBuilder::MappedTensor> factors,
                              const Shape &result) {
  // The shifts cost about as much as this many exponentials of each factor.
  constexpr double kLeastUses = 4;
  return factors.size() == 2 && llvm::all_of(factors, [&](const auto &factor) {
           double uses = 1;
           for (auto [loop, extent] : llvm::enumerate(result))
             if (!factor.map.isFunctionOfDim(loop))
               uses *= static_cast<double>(extent.estimate());
           return uses >= kLeastUses;
         });
}

Value LinalgBuilder::buildEinsum(EinsumOp op, Stretch stretch,
                                 bool favorsSpeed) {
  Equation equation = op.expandEquation();
  DenseMap<Label, Extent> extentOf =
      EinsumOp::getLabelExtents(context, equation, op.getInputs());
  Shape shape = context.getRankedShape(op);
  for (auto [label, extent] : llvm::zip(equation.output, shape))
    extentOf[label] = extent;
  Labels labels = equation.getLabels();
  SmallVector<Subscripted> inputs;
  for (auto [term, input] : llvm::zip(equation.inputs, op.getInputs())) {
    Shape target;
    SmallVector<AffineExpr> indices;
    for (Label label : term) {
      target.push_back(extentOf[label]);
      indices.push_back(
          builder.getAffineDimExpr(llvm::find(labels, label) - labels.begin()));
    }
    // A `linalg` op takes its loop bounds from its operands' shapes. Folding a
    // broadcast into the access could remove the only axis that bounds a loop.
    std::optional<Subscripted> access = readBroadcast(input, target, indices);
    inputs.push_back(
        access ? lookThroughViews(*access, /*throughBroadcasts=*/false)
               : Subscripted{stretch(input, target), indices});
  }

  Type element = op.getType().getElementType();
  bool sums = labels.size() > shape.size();
  Type wide = sums ? getAccumulatorType(element) : element;
  auto factors = llvm::map_to_vector(inputs, [&](const Subscripted &input) {
    return SumBuilder::MappedTensor{
        input.tensor,
        AffineMap::get(labels.size(), 0, input.indices, op.getContext())};
  });
  SmallVector<OpFoldResult> sizes = extents.getMixed(shape);
  SumBuilder sum(loc, builder, factors, sizes, wide);
  Value result = favorsSpeed && op.getSemiring() == Semiring::Log && sums &&
                         reusesBothFactors(factors, shape)
                     ? sum.buildShiftedLog()
                     : sum.build(op.getSemiring());
  if (wide == element)
    return result;
  return buildGeneric({{result, getLoops(shape.size())}},
                      buildEmpty(shape, element), shape.size(),
                      [&](OpBuilder &body, ValueRange args) {
                        return SmallVector<Value>{arith::TruncFOp::create(
                            body, loc, element, args[0])};
                      })
      .front();
}

void ein::disarmDivision(Operation *op) {
  if (!isIntegerDivision(op))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Type type = divisor.getType();
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  auto constant = [&](const APInt &value) -> Value {
    return arith::ConstantOp::create(builder, IntegerAttr::get(type, value));
  };
  auto equals = [&](Value value, const APInt &other) -> Value {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, value,
                                 constant(other));
  };
  Value traps = equals(divisor, APInt::getZero(bits));
  if (isSignedDivision(op)) {
    Value isLeast = equals(dividend, APInt::getSignedMinValue(bits));
    Value overflows = arith::AndIOp::create(
        builder, isLeast, equals(divisor, APInt::getAllOnes(bits)));
    traps = arith::OrIOp::create(builder, traps, overflows);
  }
  op->setOperand(1, arith::SelectOp::create(builder, traps,
                                            constant(APInt(bits, 1)), divisor));
}

SmallVector<Value> LinalgBuilder::buildElementwise(Operation *op) {
  Shape shape = context.getRankedShape(op->getResult(0));
  SmallVector<Subscripted> inputs;
  for (Value operand : op->getOperands())
    if (isa<TensorType>(operand.getType()))
      inputs.push_back(lookThroughViews({operand, getLoops(shape.size())},
                                        /*throughBroadcasts=*/true));
  SmallVector<Value> outputs;
  for (Type type : op->getResultTypes())
    outputs.push_back(buildEmpty(shape, getElementTypeOrSelf(type)));
  return buildGeneric(inputs, outputs, shape.size(),
                      [&](OpBuilder &body, ValueRange args) {
                        Operation *scalar = body.clone(*op);
                        size_t next = 0;
                        for (OpOperand &operand : scalar->getOpOperands())
                          if (isa<TensorType>(operand.get().getType()))
                            operand.set(args[next++]);
                        for (Value result : scalar->getResults())
                          result.setType(getElementTypeOrSelf(result));
                        disarmDivision(scalar);
                        return SmallVector<Value>(scalar->getResults());
                      });
}

Value LinalgBuilder::buildSplat(SplatElementsAttr splat) {
  Type element = splat.getElementType();
  auto value = splat.getSplatValue<Attribute>();
  Value scalar;
  if (auto parts = dyn_cast<ArrayAttr>(value))
    scalar = complex::ConstantOp::create(builder, loc, element, parts);
  else
    scalar = arith::ConstantOp::create(builder, loc, cast<TypedAttr>(value));
  Value empty = tensor::EmptyOp::create(builder, loc,
                                        splat.getType().getShape(), element);
  return linalg::FillOp::create(builder, loc, scalar, empty).getResult(0);
}

Value LinalgBuilder::buildCopy(Value source) {
  Value empty =
      buildEmpty(context.getRankedShape(source), getElementTypeOrSelf(source));
  return linalg::CopyOp::create(
             builder, loc, castTensor(builder, loc, source, empty.getType()),
             empty)
      .getResult(0);
}

Value LinalgBuilder::buildTranspose(TransposeOp op) {
  // The identity needs no op. This also covers rank 0, which `linalg.transpose`
  // does not accept.
  if (isIdentityPermutation(op.getPermutation()))
    return op.getInput();
  Value source = castTensor(builder, loc, op.getInput(),
                            context.getSharpestType(op.getInput()));
  Value empty = buildEmpty(
      applyPermutation(ArrayRef(context.getRankedShape(op.getInput())),
                       op.getPermutation()),
      op.getType().getElementType());
  return linalg::TransposeOp::create(builder, loc, source, empty,
                                     op.getPermutation())
      ->getResult(0);
}

Value LinalgBuilder::buildBroadcast(Value source, const Shape &target) {
  Value empty = buildEmpty(target, getElementTypeOrSelf(source));
  if (std::optional<Subscripted> access =
          readBroadcast(source, target, getLoops(target.size())))
    return buildGeneric(*access, empty, target.size(),
                        [](OpBuilder &, ValueRange args) {
                          return SmallVector<Value>{args.front()};
                        })
        .front();

  // Which axes are broadcast is not known until run time, so the body extracts
  // each element itself. It multiplies the index by 0 on an axis of extent 1,
  // and by 1 on any other.
  Shape shape = context.getRankedShape(source);
  SmallVector<Value> steps;
  for (Extent extent : shape)
    steps.push_back(extents.getIndex(ne(extent, 1)));
  return buildGeneric(
             {}, empty, target.size(),
             [&](OpBuilder &body, ValueRange) {
               SmallVector<Value> indices;
               for (auto [axis, step] : llvm::enumerate(steps))
                 indices.push_back(body.createOrFold<arith::MulIOp>(
                     loc,
                     linalg::IndexOp::create(
                         body, loc, target.size() - shape.size() + axis),
                     step));
               return SmallVector<Value>{
                   tensor::ExtractOp::create(body, loc, source, indices)};
             })
      .front();
}

/// Returns the reassociation that collapses `wide` to `narrow`: for each axis
/// of `narrow`, the consecutive axes of `wide` whose extents provably multiply
/// to its extent. Returns nothing if no such grouping is found.
static std::optional<SmallVector<ReassociationIndices>>
getGroups(ArrayRef<Extent> wide, ArrayRef<Extent> narrow) {
  SmallVector<ReassociationIndices> groups;
  int64_t axis = 0, rank = llvm::size(wide);
  for (Extent extent : narrow) {
    ReassociationIndices &group = groups.emplace_back();
    Extent product = extent.getPool().constant(1);
    while (group.empty() || !extent.getPool().provesEqual(product, extent)) {
      if (axis == rank)
        return std::nullopt;
      product = product * wide[axis];
      group.push_back(axis++);
    }
  }
  for (; axis < rank && wide[axis].is(1); ++axis)
    if (!groups.empty())
      groups.back().push_back(axis);
  return axis == rank ? std::optional(groups) : std::nullopt;
}

Value LinalgBuilder::buildReshape(Value source, const Shape &target) {
  Shape shape = context.getRankedShape(source);
  Type element = getElementTypeOrSelf(source);
  auto getType = [&](const Shape &sizes) {
    return RankedTensorType::get(getStaticShape(sizes), element);
  };
  auto all = [](size_t rank) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq<int64_t>(rank))};
  };
  auto reshape = [&](Value any) -> Value {
    Value sizes = tensor::FromElementsOp::create(
        builder, loc,
        RankedTensorType::get({llvm::size(target)}, builder.getIndexType()),
        extents.getIndices(target));
    return tensor::ReshapeOp::create(builder, loc, getType(target), any, sizes);
  };
  auto expand = [&](Value narrow,
                    ArrayRef<ReassociationIndices> groups) -> Value {
    // Upstream's --expand-strided-metadata crashes if an axis is expanded into
    // more than one dynamic axis, so that case uses `tensor.reshape`.
    auto isDynamic = [&](int64_t axis) { return !target[axis].getConstant(); };
    for (const ReassociationIndices &group : groups)
      if (llvm::count_if(group, isDynamic) > 1)
        return reshape(narrow);
    // `tensor.expand_shape` requires a source axis to be dynamic if and only if
    // one of the axes that it expands into is dynamic.
    Type type = tensor::CollapseShapeOp::inferCollapsedType(
        getType(target), llvm::to_vector(groups));
    narrow = castTensor(builder, loc, narrow, type);
    if (groups.size() == target.size())
      return narrow;
    return tensor::ExpandShapeOp::create(builder, loc, getType(target), narrow,
                                         groups, extents.getMixed(target));
  };

  // Upstream cannot lower a group that holds both a dynamic extent and a 0.
  if (llvm::is_contained(getStaticShape(shape), 0) ||
      llvm::is_contained(getStaticShape(target), 0))
    return buildEmpty(target, element);
  source = castTensor(builder, loc, source, getType(shape));
  if (auto groups = getGroups(target, shape))
    return expand(source, *groups);
  if (auto groups = getGroups(shape, target))
    return tensor::CollapseShapeOp::create(builder, loc, source, *groups);
  if (shape.empty() || target.empty())
    return reshape(source);
  // Neither shape is a grouping of the other's axes, so the tensor is flattened
  // and then expanded.
  if (shape.size() > 1)
    source = tensor::CollapseShapeOp::create(builder, loc, source,
                                             all(shape.size()));
  return expand(source, all(target.size()));
}

Value LinalgBuilder::buildView(Value root, const Layout &layout,
                               bool isRowMajor) {
  auto type = RankedTensorType::get(getStaticShape(layout.shape),
                                    getElementTypeOrSelf(root));
  SmallVector<Value> sizes = extents.getIndices(layout.shape);
  if (isRowMajor)
    return einrt::ViewOp::create(builder, loc, type, root, sizes, Value(),
                                 ValueRange());
  Value offset = extents.getIndex(layout.offset);
  return einrt::ViewOp::create(builder, loc, type, root, sizes, offset,
                               extents.getIndices(layout.strides));
}
