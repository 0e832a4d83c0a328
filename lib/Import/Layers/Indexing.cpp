//===- Indexing.cpp - Slices, padding, lookups and updates ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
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

Tensor Slice::replace(Tensor part) const {
  TensorBuilder &b = whole.getBuilder();
  if (b.hasFailed() || isEmpty(sizes) || isEmpty(whole.getShape()))
    return whole;
  SmallVector<OpFoldResult> mixed = b.getMixed(sizes);
  Value source =
      castTensor(b, b.getLoc(), part,
                 RankedTensorType::get(decomposeMixedValues(mixed).first,
                                       part.getElement()));
  return whole.like(
      b.add(tensor::InsertSliceOp::create(b, source, whole, b.getMixed(offsets),
                                          mixed, b.getMixed(steps)),
            whole.getRank()));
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
  auto type =
      RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                            parts.front().getElement());
  return {b, b.add(tensor::ConcatOp::create(b, type, axis, inputs), rank)};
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
  place.whole = x.like(b.makeFilled(shape, b.extractScalar(filler)));
  return place.replace(x);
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

Tensor importer::getRowMajorOffsets(const Shape &shape,
                                    ArrayRef<Tensor> position) {
  Tensor offsets = position.front();
  for (auto [extent, indices] : llvm::drop_begin(llvm::zip(shape, position)))
    offsets = offsets * extent + indices;
  return offsets;
}

/// Checks the indices that pick elements along an axis of some shape, and
/// counts negative ones from its end.
static Tensor resolveAlongAxis(const Shape &shape, Tensor indices,
                               int64_t axis) {
  TensorBuilder &b = indices.getBuilder();
  if (indices.getRank() != llvm::size(shape))
    b.fail("the indices must have the rank of the data");
  for (auto [own, extent, count] :
       llvm::zip(llvm::seq(indices.getRank()), shape, indices.getShape()))
    if (own != axis)
      b.require(le(count, extent), "the indices have extent ", count,
                " on axis ", own, ", but the data has ", extent);
  return resolveIndices(indices, shape[axis]);
}

Tensor importer::getOffsetsAlongAxis(const Shape &shape, Tensor indices,
                                     int64_t axis) {
  TensorBuilder &b = indices.getBuilder();
  indices = resolveAlongAxis(shape, indices, axis);
  Tensor offsets = indices.like(0);
  for (auto [own, extent, count] :
       llvm::zip(llvm::seq(indices.getRank()), shape, indices.getShape()))
    offsets =
        offsets * extent +
        (own == axis ? indices
                     : Tensor::iota(b, count).along(own, indices.getRank()));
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

/// Sums and products work on any element, whichever kind of them is named.
static Value combineElements(ImplicitLocOpBuilder &body, Kind kind, Value lhs,
                             Value rhs) {
  if (kind == Kind::addf || kind == Kind::addi)
    return addScalars(body, lhs, rhs);
  if (kind == Kind::mulf || kind == Kind::muli)
    return multiplyScalars(body, lhs, rhs);
  return arith::getReductionOp(kind, body, body.getLoc(), lhs, rhs);
}

/// Builds a nest of loops that carries `data`, which the compiler makes a
/// kernel of. Each iteration combines one element with the value that
/// `getUpdate` returns. That is given the loops' indices, and turns them into
/// the element's. All indices must be in range.
static Tensor
updateInTurn(Tensor data, const Shape &firsts, const Shape &ends, Kind kind,
             function_ref<Value(ImplicitLocOpBuilder &,
                                SmallVector<Value> &position, Value carried)>
                 getUpdate) {
  TensorBuilder &b = data.getBuilder();
  if (b.hasFailed() || isEmpty(ends) || isEmpty(data.getShape()))
    return data;
  auto getIndices = [&](const Shape &extents) {
    return llvm::map_to_vector(
        extents, [&](Extent extent) { return b.getIndex(extent); });
  };
  SmallVector<Value> lower = getIndices(firsts), upper = getIndices(ends),
                     steps = getIndices(Shape(ends.size(), b.constant(1)));
  scf::LoopNest nest = scf::buildLoopNest(
      b, b.getLoc(), lower, upper, steps, Value(data),
      [&](OpBuilder &inner, Location loc, ValueRange indices,
          ValueRange carried) -> scf::ValueVector {
        ImplicitLocOpBuilder body(loc, inner);
        SmallVector<Value> position(indices);
        Value value = getUpdate(body, position, carried.front());
        if (kind != Kind::assign)
          value = combineElements(
              body, kind,
              tensor::ExtractOp::create(body, carried.front(), position),
              value);
        return {
            tensor::InsertOp::create(body, value, carried.front(), position)};
      });
  nest.loops.front()->walk([&](Operation *op) {
    if (isa<tensor::ExtractOp, tensor::InsertOp>(op))
      op->setAttr(EinDialect::kInBoundsAttrName, b.getUnitAttr());
  });
  return data.like(b.add(nest.loops.front(), data.getRank()))
      .reshape(data.getShape());
}

static void checkUpdates(Tensor data, Tensor updates, const Shape &shape) {
  TensorBuilder &b = data.getBuilder();
  if (updates.getElement() != data.getElement() ||
      updates.getRank() != llvm::size(shape))
    b.fail("the updates must have the data's element type, and rank " +
           Twine(shape.size()));
  for (auto [wanted, given] : llvm::zip(shape, updates.getShape()))
    b.require(eq(wanted, given), "the updates must have shape ", shape,
              ", but have ", updates.getShape());
}

Tensor importer::scatterOnAxis(Tensor data, Tensor indices, Tensor updates,
                               int64_t axis, Kind kind) {
  Shape shape = updates.getShape();
  return updateInTurn(
      data, Shape(shape.size(), data.getBuilder().constant(0)), shape, kind,
      [&](ImplicitLocOpBuilder &body, SmallVector<Value> &position, Value) {
        Value update = tensor::ExtractOp::create(body, updates, position);
        position[axis] = arith::IndexCastOp::create(
            body, body.getIndexType(),
            tensor::ExtractOp::create(
                body, indices,
                ArrayRef(position).take_front(indices.getRank())));
        return update;
      });
}

Tensor importer::scatter(Tensor data, Tensor indices, Tensor updates,
                         Kind kind) {
  ExtentPool &pool = data.getBuilder().getPool();
  Shape whole = data.getShape(), shape = indices.getShape();
  Extent count = pool.product(shape),
         size = pool.product(ArrayRef(whole).drop_front());
  llvm::append_range(shape, llvm::drop_begin(whole));
  checkUpdates(data, updates, shape);
  return scatterOnAxis(data.reshape({whole.front(), size}), indices.flatten(),
                       updates.reshape({count, size}), 0, kind)
      .reshape(whole);
}

Tensor importer::scatterAlongAxis(Tensor data, Tensor indices, Tensor updates,
                                  int64_t axis, Kind kind) {
  indices = resolveAlongAxis(data.getShape(), indices, axis);
  checkUpdates(data, updates, indices.getShape());
  return scatterOnAxis(data, indices, updates, axis, kind);
}

static Tensor accumulate(Tensor x, int64_t axis, bool isExclusive, Kind kind,
                         double identity) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape(), zeros(shape.size(), b.constant(0)),
        firsts = zeros;
  firsts[axis] = b.constant(1);
  if (isExclusive)
    x = slice(pad(x, firsts, zeros, x.like(identity)), axis, 0, shape[axis]);
  Value one = b.getIndex(b.constant(1));
  return updateInTurn(
      x, firsts, shape, kind,
      [&](ImplicitLocOpBuilder &body, SmallVector<Value> &position,
          Value sums) {
        SmallVector<Value> previous = position;
        previous[axis] = arith::SubIOp::create(body, position[axis], one);
        return tensor::ExtractOp::create(body, sums, previous).getResult();
      });
}

Tensor importer::cumulativeSum(Tensor x, int64_t axis, bool isExclusive) {
  return accumulate(x, axis, isExclusive, Kind::addf,
                    /*identity=*/0);
}

Tensor importer::cumulativeProduct(Tensor x, int64_t axis, bool isExclusive) {
  return accumulate(x, axis, isExclusive, Kind::mulf,
                    /*identity=*/1);
}

/// Whether a term replaces the extreme so far. As in NumPy, NaN is more extreme
/// than any number.
static Value beats(ImplicitLocOpBuilder &body, Value term, Value best,
                   bool isLargest, bool isLast) {
  using FloatOrder = arith::CmpFPredicate;
  Value high = isLargest ? term : best, low = isLargest ? best : term;
  if (!isFloat(term))
    return arith::CmpIOp::create(
        body, isLast ? arith::CmpIPredicate::sge : arith::CmpIPredicate::sgt,
        high, low);
  if (isLast)
    return arith::OrIOp::create(
        body, arith::CmpFOp::create(body, FloatOrder::OGE, high, low),
        arith::CmpFOp::create(body, FloatOrder::UNO, term, term));
  return arith::AndIOp::create(
      body, arith::CmpFOp::create(body, FloatOrder::UGT, high, low),
      arith::CmpFOp::create(body, FloatOrder::ORD, best, best));
}

Tensor importer::findExtreme(Tensor x, int64_t axis, bool isLargest,
                             bool isLast) {
  TensorBuilder &b = x.getBuilder();
  Shape kept = x.getShape();
  b.require(gt(kept[axis], 0), "an empty axis has no extreme");
  kept.erase(kept.begin() + axis);
  Kind kind = isFloat(x) ? (isLargest ? Kind::maximumf : Kind::minimumf)
                         : (isLargest ? Kind::maxs : Kind::mins);
  SmallVector<Value> starts{
      b.makeFilled(kept, arith::ConstantIntOp::create(b, 0, 64)),
      b.makeFilled(
          kept, arith::getIdentityValue(kind, x.getElement(), b, b.getLoc()))};
  AffineMap all = b.getMultiDimIdentityMap(x.getRank()),
            rest = all.dropResult(axis);
  SmallVector<utils::IteratorType> loops(x.getRank(),
                                         utils::IteratorType::parallel);
  loops[axis] = utils::IteratorType::reduction;
  auto search = linalg::GenericOp::create(
      b, ValueRange(starts).getTypes(), Value(x), starts,
      ArrayRef{all, rest, rest}, loops,
      [&](OpBuilder &inner, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder body(loc, inner);
        Value term = elements[0], place = elements[1], best = elements[2];
        Value here = arith::IndexCastOp::create(
            body, place.getType(), linalg::IndexOp::create(body, axis));
        Value wins = beats(body, term, best, isLargest, isLast);
        linalg::YieldOp::create(
            body, ValueRange{arith::SelectOp::create(body, wins, here, place),
                             arith::SelectOp::create(body, wins, term, best)});
      });
  Tensor positions = x.like(b.add(search, llvm::size(kept)));
  kept.insert(kept.begin() + axis, b.constant(1));
  return positions.reshape(kept);
}
