//===- Indexing.cpp - Slices, padding, lookups and updates ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

/// Whether a shape has no elements, by all that the checks so far have shown.
static bool isEmpty(ArrayRef<Extent> shape) {
  return llvm::any_of(shape, [](Extent extent) {
    return extent.getPool().simplify(extent).is(0);
  });
}

Tensor Slice::take() const {
  TensorBuilder &b = whole.getBuilder();
  // Upstream's verifier wants an offset in range even if nothing is there.
  if (b.hasFailed() || isEmpty(sizes) || isEmpty(whole.getShape()))
    return whole.like(b.makeEmpty(sizes, whole.getElement()));
  return whole.like(b.add(
      tensor::ExtractSliceOp::create(b, whole, b.getMixed(offsets),
                                     b.getMixed(sizes), b.getMixed(steps)),
      llvm::size(sizes)));
}

Tensor importer::slice(Tensor x, int64_t axis, ExtentOrInt offset,
                       ExtentOrInt size, int64_t step) {
  ExtentPool &pool = x.getBuilder().getPool();
  Slice part(x);
  if (offset.in(pool).is(0) && step == 1 &&
      pool.provesEqual(size.in(pool), part.sizes[axis]))
    return x;
  part.offsets[axis] = offset.in(pool);
  part.sizes[axis] = size.in(pool);
  part.steps[axis] = pool.constant(step);
  return part.take();
}

Tensor importer::flip(Tensor x, int64_t axis) {
  Extent extent = x.getShape()[axis];
  return slice(x, axis, maxOf(extent - 1, 0), extent, -1);
}

Tensor importer::concatenate(ArrayRef<Tensor> parts, int64_t axis) {
  TensorBuilder &b = parts.front().getBuilder();
  int64_t rank = parts.front().getRank();
  SmallVector<Value> inputs(parts.begin(), parts.end());
  bool isChannelsLast = llvm::all_of(inputs, [&](Value input) {
    return b.isChannelsLast(input) && b.getRank(input) == rank;
  });
  if (isChannelsLast) {
    for (Value &input : inputs)
      input = b.toChannelsLast(input);
    axis = axis == 1 ? rank - 1 : std::max<int64_t>(axis - 1, 0);
  }
  auto type =
      RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                            parts.front().getElement());
  Value joined = b.add(tensor::ConcatOp::create(b, type, axis, inputs), rank);
  return {b, isChannelsLast ? b.fromChannelsLast(joined) : joined};
}

/// Removes the elements that negative padding cuts off.
static Tensor crop(Tensor x, ArrayRef<Extent> starts, ArrayRef<Extent> ends) {
  for (auto [axis, start, end, extent] :
       llvm::enumerate(starts, ends, x.getShape())) {
    Extent size = extent + minOf(start, 0) + minOf(end, 0);
    x.getBuilder().require(ge(size, 0), "cannot pad extent ", extent, " by ",
                           start, " and ", end);
    x = slice(x, static_cast<int64_t>(axis), minOf(start, 0) * -1, size);
  }
  return x;
}

Tensor importer::pad(Tensor x, ArrayRef<Extent> starts, ArrayRef<Extent> ends,
                     Tensor filler) {
  TensorBuilder &b = x.getBuilder();
  x = crop(x, starts, ends);
  Slice place(x);
  Shape shape;
  for (auto [offset, size, start, end] :
       llvm::zip(place.offsets, place.sizes, starts, ends))
    shape.push_back((offset = maxOf(start, 0)) + size + maxOf(end, 0));
  if (shape == place.sizes)
    return x;
  Value filled = b.makeFilled(shape, b.extractScalar(filler));
  if (b.hasFailed() || isEmpty(place.sizes))
    return {b, filled};
  SmallVector<OpFoldResult> sizes = b.getMixed(place.sizes);
  Value source = castTensor(
      b, b.getLoc(), x,
      RankedTensorType::get(decomposeMixedValues(sizes).first, x.getElement()));
  return {b, b.add(tensor::InsertSliceOp::create(
                       b, source, filled, b.getMixed(place.offsets), sizes,
                       b.getMixed(place.steps)),
                   x.getRank())};
}

Tensor importer::pad(Tensor x, ArrayRef<Extent> starts, ArrayRef<Extent> ends,
                     PadMode mode) {
  TensorBuilder &b = x.getBuilder();
  x = crop(x, starts, ends);
  for (auto [axis, start, end, extent] :
       llvm::enumerate(starts, ends, x.getShape())) {
    Extent added = maxOf(start, 0) + maxOf(end, 0);
    if (added.is(0))
      continue;
    b.require(gt(extent, 0) | eq(added, 0),
              "an empty axis has no elements to pad with");
    Tensor index = Tensor::iota(b, extent + added) - maxOf(start, 0);
    if (mode == PadMode::Edge) {
      index = index.atLeast(0).atMost(extent - 1);
    } else {
      Extent period =
          maxOf(mode == PadMode::Wrap ? extent : (extent - 1) * 2, 1);
      index = (index % period + period) % period;
      index = index.unless(index > extent - 1, index.like(period) - index);
    }
    x = gather(x, index, static_cast<int64_t>(axis));
  }
  return x;
}

Tensor importer::resolveIndices(Tensor indices, Extent extent) {
  TensorBuilder &b = indices.getBuilder();
  if (!indices.getElement().isInteger(32) &&
      !indices.getElement().isInteger(64)) {
    b.fail("the indices must be int32 or int64");
    return indices.to(b.getI64Type());
  }
  Extent isEmpty = eq(b.getPool().product(indices.getShape()), 0);
  for (Kind kind : {Kind::mins, Kind::maxs}) {
    Extent index = indices.reduce(kind, 0, indices.getRank()).toExtent();
    b.require(isEmpty | (ge(index, extent * -1) & lt(index, extent)), "index ",
              index, " is out of range for extent ", extent);
  }
  indices = indices.to(b.getI64Type());
  return indices.unless(indices < 0, indices + extent);
}

Tensor importer::gather(Tensor data, Tensor indices, int64_t axis) {
  TensorBuilder &b = data.getBuilder();
  if (b.isChannelsLast(data) && axis > 1 && indices.getRank() == 1)
    return {b, b.fromChannelsLast(
                   gather({b, b.toChannelsLast(data)}, indices, axis - 1))};
  Shape shape = data.getShape(), added = indices.getShape();
  shape.insert(shape.erase(shape.begin() + axis), added.begin(), added.end());
  return {
      b,
      b.generate(
          shape, data.getElement(), Value(indices), axis,
          [&](ImplicitLocOpBuilder &body, ValueRange loops, ValueRange given) {
            SmallVector<Value> position(loops.take_front(axis));
            position.push_back(arith::IndexCastOp::create(
                body, b.getIndexType(), given.front()));
            llvm::append_range(position, loops.drop_front(axis + added.size()));
            auto lookup = tensor::ExtractOp::create(body, data, position);
            lookup->setAttr(EinDialect::kInBoundsAttrName, b.getUnitAttr());
            return lookup.getResult();
          })};
}

Tensor importer::getOffsetsAlongAxis(const Shape &shape, Tensor indices,
                                     int64_t axis) {
  TensorBuilder &b = indices.getBuilder();
  if (indices.getRank() != llvm::size(shape))
    b.fail("the indices must have the rank of the data");
  Tensor offsets = indices.to(b.getI64Type()).like(0);
  for (auto [own, extent, count] :
       llvm::zip(llvm::seq(indices.getRank()), shape, indices.getShape())) {
    if (own != axis)
      b.require(le(count, extent), "the indices have extent ", count,
                " on axis ", own, ", but the data has ", extent);
    offsets =
        offsets * extent +
        (own == axis ? resolveIndices(indices, extent)
                     : Tensor::iota(b, count).along(own, indices.getRank()));
  }
  return offsets;
}

Tensor importer::getOffsetsOfPositions(const Shape &shape, Tensor positions,
                                       int64_t batchAxes) {
  TensorBuilder &b = positions.getBuilder();
  Shape outer = positions.getShape();
  outer.pop_back();
  int64_t rank = llvm::size(outer);
  Tensor offsets = positions.to(b.getI64Type()).like(0).broadcast(outer);
  for (auto [axis, extent] :
       llvm::zip(llvm::seq<int64_t>(shape.size()), shape)) {
    if (axis < batchAxes)
      b.require(eq(extent, outer[axis]), "the indices have a batch of ",
                outer[axis], ", but the data has ", extent);
    offsets =
        offsets * extent +
        (axis < batchAxes
             ? Tensor::iota(b, extent).along(axis, rank)
             : resolveIndices(
                   slice(positions, rank, axis - batchAxes, 1).reshape(outer),
                   extent));
  }
  return offsets;
}

/// Builds a loop that carries the flattened `data`, from one index up to
/// another. Each iteration combines one element with a value, and `getUpdate`
/// gives its offset and that value.
static Tensor
updateInTurn(Tensor data, Extent first, Extent end, Kind kind,
             function_ref<std::pair<Value, Value>(ImplicitLocOpBuilder &,
                                                  Value index, Value carried)>
                 getUpdate) {
  TensorBuilder &b = data.getBuilder();
  Value flat = data.flatten();
  if (b.hasFailed())
    return data;
  auto loop = scf::ForOp::create(
      b, b.getIndex(first), b.getIndex(end), b.getIndex(b.constant(1)), flat,
      [&](OpBuilder &inner, Location loc, Value index, ValueRange carried) {
        ImplicitLocOpBuilder body(loc, inner);
        auto [offset, value] = getUpdate(body, index, carried.front());
        if (kind != Kind::assign)
          value = arith::getReductionOp(
              kind, body, loc,
              tensor::ExtractOp::create(body, carried.front(), offset), value);
        scf::YieldOp::create(
            body, tensor::InsertOp::create(body, value, carried.front(), offset)
                      .getResult());
      });
  return data.like(b.add(loop, 1)).reshape(data.getShape());
}

Tensor importer::scatter(Tensor data, Tensor offsets, Tensor updates,
                         Kind kind) {
  TensorBuilder &b = data.getBuilder();
  Shape shape = offsets.getShape();
  if (updates.getElement() != data.getElement() ||
      updates.getRank() != offsets.getRank())
    b.fail("the updates must have the data's element type, and rank " +
           Twine(offsets.getRank()));
  for (auto [wanted, given] : llvm::zip(shape, updates.getShape()))
    b.require(eq(wanted, given), "the updates must have shape ", shape,
              ", but have ", updates.getShape());
  Value places = offsets.flatten(), values = updates.flatten();
  return updateInTurn(data, b.constant(0), b.getPool().product(shape), kind,
                      [&](ImplicitLocOpBuilder &body, Value index, Value) {
                        Value offset = arith::IndexCastOp::create(
                            body, body.getIndexType(),
                            tensor::ExtractOp::create(body, places, index));
                        return std::pair<Value, Value>(
                            offset,
                            tensor::ExtractOp::create(body, values, index));
                      });
}

Tensor importer::cumulativeSum(Tensor x, int64_t axis, bool isExclusive) {
  TensorBuilder &b = x.getBuilder();
  // With the axis outermost, each element follows its predecessor at one
  // distance.
  auto order = llvm::to_vector(llvm::seq(x.getRank()));
  std::swap(order.front(), order[axis]);
  x = x.transpose(order);
  Shape shape = x.getShape(), starts(shape.size(), b.constant(0)),
        ends = starts;
  if (isExclusive) {
    starts.front() = b.constant(1);
    x = slice(pad(x, starts, ends, x.like(0)), 0, 0, shape.front());
  }
  Extent distance = b.getPool().product(ArrayRef(shape).drop_front());
  Value back = b.getIndex(distance);
  return updateInTurn(
             x, distance, distance * shape.front(),
             isFloat(x) ? Kind::addf : Kind::addi,
             [&](ImplicitLocOpBuilder &body, Value index, Value sums) {
               Value previous = arith::SubIOp::create(body, index, back);
               return std::pair<Value, Value>(
                   index, tensor::ExtractOp::create(body, sums, previous));
             })
      .transpose(order);
}

Tensor importer::findExtreme(Tensor x, int64_t axis, bool isLargest,
                             bool isLast) {
  TensorBuilder &b = x.getBuilder();
  Extent extent = x.getShape()[axis];
  b.require(gt(extent, 0), "an empty axis has no extreme");
  Kind kind = isFloat(x) ? (isLargest ? Kind::maximumf : Kind::minimumf)
                         : (isLargest ? Kind::maxs : Kind::mins);
  // As in NumPy, NaN is more extreme than any number.
  Tensor matches = x.equals(x.reduce(kind, axis, axis + 1));
  matches = matches.unless(
      x.compare(arith::CmpFPredicate::UNO, arith::CmpIPredicate::ne, x), 1);
  Tensor indices = Tensor::iota(b, extent).along(axis, x.getRank());
  return indices.like(isLast ? b.constant(0) : extent)
      .unless(matches, indices)
      .reduce(isLast ? Kind::maxs : Kind::mins, axis, axis + 1);
}
