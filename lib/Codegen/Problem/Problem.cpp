//===- Problem.cpp - What a kernel computes -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Problem.h"
#include "Dialect/Ein/EinOps.h"
#include "Problem/ScalarBody.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Type codegen::getPartType(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

Extent codegen::evaluateSymbols(AffineExpr expression, ExtentPool &pool) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return pool.constant(constant.getValue());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return pool.getAtomExtent(symbol.getPosition());
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Extent lhs = evaluateSymbols(binary.getLHS(), pool),
         rhs = evaluateSymbols(binary.getRHS(), pool);
  return binary.getKind() == AffineExprKind::Add ? lhs + rhs : lhs * rhs;
}

double codegen::getVolume(const AxisSizes &sizes, ArrayRef<Axis> axes) {
  double volume = 1;
  for (Axis axis : axes)
    volume *= static_cast<double>(sizes[axis]);
  return volume;
}

double codegen::countPieces(const AxisSizes &extents, const AxisSizes &sizes,
                            ArrayRef<Axis> axes) {
  double count = 1;
  for (Axis axis : axes)
    count *= static_cast<double>(ceilDiv(extents[axis], sizes[axis]));
  return count;
}

Box Box::getWhole(const Shape &extents) {
  return {Shape(extents.size(), extents.front().getPool().constant(0)),
          extents};
}

int64_t Operand::getElementBytes() const {
  return ein::getElementBytes(getElementType());
}

Extent Operand::getOffset(const Position &position) const {
  Extent result = offset;
  for (auto [axis, index] : position) {
    if (dependsOn(axis) && !index.is(0))
      result = result + index * strides[axis];
    if (hasPanels(axis))
      result = result + index / panels.width * panels.gap;
  }
  return result;
}

void Operand::addIndex(AffineExpr index, Extent stride) {
  ExtentPool &pool = stride.getPool();
  if (index.isSymbolicOrConstant()) {
    offset = offset + stride * evaluateSymbols(index, pool);
  } else if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    Extent &total = strides[getAxis(loop.getPosition())];
    total = total + stride;
  } else if (auto binary = cast<AffineBinaryOpExpr>(index);
             index.getKind() == AffineExprKind::Add) {
    addIndex(binary.getLHS(), stride);
    addIndex(binary.getRHS(), stride);
  } else {
    // MLIR keeps the symbolic side of a product on the right.
    addIndex(binary.getLHS(), stride * evaluateSymbols(binary.getRHS(), pool));
  }
}

Extent Operand::layOut(ArrayRef<Axis> order, const Shape &extents,
                       int64_t stride) {
  Extent span = offset.getPool().constant(stride);
  for (Axis axis : llvm::reverse(order))
    strides[axis] = std::exchange(span, span * extents[axis]);
  return span;
}

int64_t Operand::getByteStride(Axis axis) const {
  // No stride in a 48-bit address space exceeds this many elements. The limit
  // keeps a wild estimate from overflowing when it is converted to bytes.
  constexpr uint64_t kFarthest = 1ULL << 48;
  return static_cast<int64_t>(std::min(
             llvm::AbsoluteValue(strides[axis].estimate()), kFarthest)) *
         getElementBytes();
}

double Operand::getFootprint(const AxisSizes &sizes) const {
  if (!buffer)
    return 0;
  auto bytes = static_cast<double>(getElementBytes());
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (dependsOn(axis))
      bytes *= static_cast<double>(size);
  return bytes;
}

Axes Operand::getOrder() const {
  SmallVector<std::pair<int64_t, Axis>> byteStrides;
  for (Axis axis = 0; axis < strides.size(); ++axis)
    if (dependsOn(axis))
      byteStrides.emplace_back(-getByteStride(axis), axis);
  llvm::sort(byteStrides);
  return Axes(llvm::make_second_range(byteStrides));
}

std::optional<Axes> Operand::getDenseOrder(const Shape &extents) const {
  Axes left = getOrder(), order;
  ExtentPool &pool = offset.getPool();
  for (Extent next = pool.constant(1); !left.empty();) {
    auto *found = llvm::find_if(
        left, [&](Axis axis) { return pool.provesEqual(strides[axis], next); });
    if (found == left.end())
      return std::nullopt;
    order.insert(order.begin(), *found);
    next = next * extents[*found];
    left.erase(found);
  }
  return order;
}

bool Factor::dependsOn(Axis axis) const {
  return llvm::any_of(
      reads, [&](const Operand &read) { return read.dependsOn(axis); });
}

Axes Problem::getAxes() const {
  return llvm::filter_to_vector(
      llvm::seq<Axis>(extents.size()),
      [&](Axis axis) { return !extents[axis].is(1); });
}

Axes Problem::getParallelAxes() const {
  return llvm::filter_to_vector(getAxes(),
                                [&](Axis axis) { return !isSummed[axis]; });
}

Axes Problem::getSummedAxes() const {
  return llvm::filter_to_vector(getAxes(),
                                [&](Axis axis) { return isSummed[axis]; });
}

bool Problem::isInner(Axis axis) const {
  return sum && sum->subtotal && isSummed[axis] &&
         llvm::none_of(sum->outerFactors, [&](const Factor &factor) {
           return factor.dependsOn(axis);
         });
}

Axes Problem::getInnerAxes() const {
  return llvm::filter_to_vector(getAxes(),
                                [&](Axis axis) { return isInner(axis); });
}

Shape Problem::getExtents(ArrayRef<Axis> axes) const {
  return llvm::map_to_vector<4>(axes, [&](Axis axis) { return extents[axis]; });
}

AxisSizes Problem::getEstimates() const {
  return llvm::map_to_vector(extents, [](Extent extent) {
    return std::clamp<int64_t>(extent.estimate(), 1, 1LL << 48);
  });
}

SmallVector<Operand *> Problem::getOperands() {
  SmallVector<Operand *> operands(llvm::make_pointer_range(writes));
  llvm::append_range(operands, llvm::make_pointer_range(reads));
  if (sum)
    for (Factor &factor : llvm::concat<Factor>(sum->factors, sum->outerFactors))
      llvm::append_range(operands, llvm::make_pointer_range(factor.reads));
  return operands;
}

SmallVector<const Operand *> Problem::getOperands() const {
  return llvm::to_vector_of<const Operand *>(
      const_cast<Problem *>(this)->getOperands());
}

/// Sorts the operands from the largest to the smallest, but puts those in
/// scratch memory and those without a buffer last.
static SmallVector<const Operand *> sortByWeight(const Problem &problem) {
  AxisSizes sizes = problem.getEstimates();
  SmallVector<const Operand *> operands = problem.getOperands();
  auto getWeight = [&](const Operand *operand) {
    return std::pair(operand->buffer && !operand->isScratch(),
                     operand->getFootprint(sizes));
  };
  llvm::stable_sort(operands, [&](const Operand *lhs, const Operand *rhs) {
    return getWeight(lhs) > getWeight(rhs);
  });
  return operands;
}

SmallVector<Value> Problem::getBuffers() const {
  SmallVector<Value> buffers;
  for (const Operand *operand : getOperands())
    buffers.push_back(operand->buffer);
  for (const Table &table : llvm::make_second_range(tables))
    buffers.push_back(table.buffer);
  return buffers;
}

Axes Problem::orderLoops(Axes axes) const {
  SmallVector<AxisSizes> keys(extents.size());
  for (const Operand *operand : sortByWeight(*this))
    for (Axis axis : axes)
      keys[axis].push_back(operand->getByteStride(axis));
  llvm::stable_sort(axes,
                    [&](Axis lhs, Axis rhs) { return keys[lhs] > keys[rhs]; });
  return axes;
}

/// Returns the scalars within a problem that lead to its computed indices.
static SetVector<Value> findIndexSources(const Problem &problem) {
  SetVector<Value> sources;
  if (problem.ordered)
    sources.insert_range(problem.ordered->indices);
  for (Value element : llvm::make_first_range(problem.tables))
    sources.insert_range(element.getDefiningOp()->getOperands().drop_front());
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp();
        op && isInBody(sources[next]))
      sources.insert_range(op->getOperands());
  return sources;
}

int64_t Problem::getMaxLanes(int64_t vectorBytes) const {
  auto getPartBytes = [](Type type) {
    return getElementBytes(getPartType(type));
  };
  int64_t widest = sum ? getPartBytes(sum->getType()) : 1;
  // A product's epilogue runs once for many terms, so a wide operand of it,
  // such as the positions that a mask compares, is worth no narrower vectors.
  auto isMinor = [&](const Operand *operand) {
    return sum && sum->factors.size() == 2 &&
           llvm::is_contained(llvm::make_pointer_range(reads), operand);
  };
  // Nor are the indices of a lookup, which often serve a whole row.
  SetVector<Value> indexSources = findIndexSources(*this);
  auto isIndex = [&](const Operand *operand) {
    return operand != &writes.front() && indexSources.contains(operand->scalar);
  };
  for (const Operand *operand : getOperands())
    if (operand->buffer && !isMinor(operand) && !isIndex(operand))
      widest = std::max(widest, getPartBytes(operand->getElementType()));
  return vectorBytes / widest;
}

bool Problem::storesPlainSum() const {
  return sum && writes.size() == 1 &&
         llvm::is_contained(sum->totals, writes.front().scalar);
}

Problem Problem::slice(const Box &box) const {
  Position corner;
  for (Axis axis : getAxes())
    corner.emplace_back(axis, box.starts[axis]);
  Problem result = *this;
  result.extents = box.sizes;
  for (Operand *operand : result.getOperands())
    operand->offset = operand->getOffset(corner);
  return result;
}

/// Returns a map without operands, over those axes of `whole` that `hasAxis`
/// accepts. The other axes get extent 1.
static Problem getMap(const Problem &whole, function_ref<bool(Axis)> hasAxis) {
  Problem map;
  map.extents = whole.extents;
  map.isSummed.resize(whole.extents.size());
  map.tables = whole.tables;
  for (Axis axis : whole.getAxes())
    if (!hasAxis(axis))
      map.extents[axis] = whole.extents[kNoAxis];
  return map;
}

Problem Problem::getPacking(const Factor &factor, const Operand &packed) const {
  Problem map =
      getMap(*this, [&](Axis axis) { return factor.dependsOn(axis); });
  map.reads.assign(factor.reads);
  map.writes = {packed};
  return map;
}

Problem Problem::getEpilogue(const Operand &totals) const {
  Problem map = getMap(*this, [&](Axis axis) { return !isSummed[axis]; });
  map.reads = reads;
  map.writes = writes;
  for (Value total : sum->totals)
    map.reads.emplace_back(totals).scalar = total;
  return map;
}

void Problem::dropEpilogue(const Operand &totals) {
  reads.clear();
  writes = {totals};
}

void Problem::simplify() {
  ExtentPool &pool = getPool();
  for (Extent &extent : extents)
    extent = pool.simplify(extent);
  for (Operand *operand : getOperands()) {
    operand->offset = pool.simplify(operand->offset);
    for (Extent &stride : operand->strides)
      stride = pool.simplify(stride);
  }
}

Axis Problem::addAxis(Extent extent, bool summed) {
  extents.push_back(extent);
  isSummed.push_back(summed);
  for (Operand *operand : getOperands())
    operand->strides.push_back(getPool().constant(0));
  return extents.size() - 1;
}

Axes Problem::splitAxis(Axis axis, ArrayRef<Extent> factors) {
  Axes axes{axis};
  for (auto [index, factor] : llvm::enumerate(llvm::reverse(factors))) {
    if (index == 0) {
      extents[axis] = factor;
      continue;
    }
    Axis inner = axes.front(), outer = addAxis(factor, isSummed[axis]);
    for (Operand *operand : getOperands())
      operand->strides[outer] = operand->strides[inner] * extents[inner];
    axes.insert(axes.begin(), outer);
  }
  return axes;
}

Axes Problem::refine(ArrayRef<Axis> axes, ArrayRef<unsigned> groups,
                     ArrayRef<Extent> factors) {
  Axes refined;
  for (auto [axis, count] : llvm::zip(axes, groups)) {
    if (count > 0)
      llvm::append_range(refined, splitAxis(axis, factors.take_front(count)));
    factors = factors.drop_front(count);
  }
  return refined;
}

bool Problem::canMerge(Axis outer, Axis inner) const {
  return outer != inner && isSummed[outer] == isSummed[inner] &&
         !(ordered && isSummed[outer]) &&
         llvm::all_of(getOperands(), [&](const Operand *operand) {
           if (operand->hasPanels(outer) || operand->hasPanels(inner))
             return false;
           if (!operand->dependsOn(outer) || !operand->dependsOn(inner))
             return operand->dependsOn(outer) == operand->dependsOn(inner);
           return operand->strides[outer] ==
                  operand->strides[inner] * extents[inner];
         });
}

void Problem::merge(Axis outer, Axis inner) {
  extents[inner] = extents[inner] * extents[outer];
  extents[outer] = extents[kNoAxis];
  for (Operand *operand : getOperands())
    operand->strides[outer] = getPool().constant(0);
}

Merges Problem::mergeAxes(ArrayRef<Axis> kept, ArrayRef<Axis> fixed) {
  Extent zero = getPool().constant(0);
  for (Operand *operand : getOperands())
    for (auto [extent, stride] : llvm::zip(extents, operand->strides))
      if (extent.is(1))
        stride = zero;

  Merges merges;

  for (Axis outer : getAxes()) {
    if (llvm::is_contained(kept, outer) || llvm::is_contained(fixed, outer))
      continue;
    for (Axis inner : getAxes()) {
      if (!llvm::is_contained(fixed, inner) && canMerge(outer, inner)) {
        merge(outer, inner);
        merges.emplace_back(outer, inner);
        break;
      }
    }
  }
  return merges;
}
