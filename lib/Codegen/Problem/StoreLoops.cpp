//===- StoreLoops.cpp - Loops that update one buffer ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/StoreLoops.h"
#include "Analysis/Layouts.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/Lookup.h"
#include "Problem/ScalarBody.h"
#include "Problem/Sources.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

std::optional<StoreLoops> StoreLoops::find(scf::ForOp outermost) {
  StoreLoops found;
  Operation *last = outermost;
  while (auto loop = dyn_cast_or_null<scf::ForOp>(last)) {
    if (loop->getNumResults() > 0 || loop.getUnsignedCmp() ||
        !loop.getStep().getType().isIndex() ||
        !matchPattern(loop.getStep(), m_One()))
      return std::nullopt;
    found.loops.push_back(loop);
    last = loop.getBody()->back().getPrevNode();
    for (Operation &op : loop.getBody()->without_terminator())
      if (&op != last && !isa<memref::LoadOp, einrt::AssertOp>(op) &&
          (op.getNumRegions() > 0 || !isMemoryEffectFree(&op)))
        return std::nullopt;
  }
  found.store = dyn_cast_or_null<memref::StoreOp>(last);
  if (!found.store || found.loops.size() < 2)
    return std::nullopt;
  return found;
}

bool StoreLoops::isRectangular() const {
  return llvm::all_of(loops, [&](scf::ForOp loop) {
    return findSources(loop->getOperands(), loops.front()).empty();
  });
}

static Value stripViews(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

bool StoreLoops::mayOverwrite(memref::LoadOp load) const {
  return !areDistinct(stripViews(load.getMemRef()),
                      stripViews(memref::StoreOp(store).getMemRef()));
}

/// Whether a kernel can compute every op, in its innermost loop.
static bool hasOnlyVectorOps(StoreLoops nest) {
  scf::ForOp outermost = nest.loops.front();
  auto isSupported = [&](Operation &op) {
    if (!llvm::all_of(op.getResultTypes(), isSupportedElement))
      return false;
    auto load = dyn_cast<memref::LoadOp>(op);
    if (!load)
      return isa<scf::ForOp, memref::StoreOp>(op) || hasVectorForm(&op);
    // Only for the stored buffer itself is it known which elements are read.
    return !nest.mayOverwrite(load) ||
           (load.getMemRef() == nest.store.getMemRef() &&
            load->getParentOp() == nest.loops.back());
  };
  return isSupportedElement(nest.store.getValue().getType()) &&
         llvm::all_of(nest.loops,
                      [&](scf::ForOp loop) {
                        return llvm::all_of(
                            loop.getBody()->without_terminator(), isSupported);
                      }) &&
         outermost.isDefinedOutsideOfLoop(nest.store.getMemRef());
}

/// Returns the axis whose iterations touch different indices on one dimension
/// of the stored buffer, or none. `accesses` holds the store and the loads.
static Axis findOwnAxis(const Problem &problem, ArrayRef<Operand> positions,
                        ArrayRef<SmallVector<Value>> accesses,
                        size_t dimension) {
  ExtentPool &pool = problem.getPool();
  auto getIndex = [&](ArrayRef<Value> indices) {
    return Lookup(problem, positions, indices[dimension],
                  {{}, pool.constant(0), {pool.constant(1)}},
                  indices[dimension]);
  };
  Operand stored = getIndex(accesses.front()).linear;
  for (ArrayRef<Value> indices : accesses)
    if (Lookup index = getIndex(indices);
        !index.indices.empty() || index.linear.offset != stored.offset ||
        index.linear.strides != stored.strides)
      return kNoAxis;
  Axes axes = stored.getOrder();
  return axes.size() == 1 ? axes.front() : kNoAxis;
}

std::optional<MatchedNest> StoreLoops::match(ShapeContext &shapes,
                                             Layouts &layouts) const {
  if (!isRectangular() || !hasOnlyVectorOps(*this))
    return std::nullopt;
  Problem problem;
  problem.extents = {shapes.constant(1)};
  for (scf::ForOp loop : loops)
    problem.extents.push_back(maxOf(shapes.getScalar(loop.getUpperBound()) -
                                        shapes.getScalar(loop.getLowerBound()),
                                    0));

  // The scalars of all the loops are gathered in one block.
  scf::ForOp outermost = loops.front();
  memref::StoreOp write = store;
  ImplicitLocOpBuilder builder(outermost.getLoc(), outermost);
  OwningOpRef<einrt::NestOp> body = einrt::NestOp::create(
      builder, AffineMapAttr::get(builder.getEmptyAffineMap()),
      DenseI64ArrayAttr());
  builder.createBlock(&body->getBodyRegion());
  IRMapping clones;
  SmallVector<Operand> reads;
  for (scf::ForOp loop : loops) {
    Operand &position = reads.emplace_back();
    position.scalar =
        einrt::PositionOp::create(builder, builder.getEmptyAffineMap());
    position.offset = shapes.getScalar(loop.getLowerBound());
    position.strides.assign(problem.extents.size(), shapes.constant(0));
    position.strides[reads.size()] = shapes.constant(1);
    clones.map(loop.getInductionVar(), position.scalar);
  }
  auto clone = [&](Value value) {
    return recompute(builder, value, outermost, clones);
  };
  Value value = clone(write.getValue());
  SmallVector<SmallVector<Value>> accesses{
      llvm::map_to_vector(write.getIndices(), clone)};

  for (auto load : body->getOps<memref::LoadOp>()) {
    std::optional<Table> table = findTable(load.getMemRef(), layouts);
    if (!table)
      return std::nullopt;
    if (load.getMemRef() == write.getMemRef())
      accesses.emplace_back(load.getIndices());
    Lookup lookup(problem, reads, load, *table, load.getIndices());
    if (lookup.indices.empty())
      reads.push_back(lookup.linear);
    else
      problem.tables[load] = *table;
  }

  // In any other layout, different indices might share an element.
  std::optional<Table> target = findTable(write.getMemRef(), layouts);
  if (!target || !(layouts.isWhole(write.getMemRef()) ||
                   layouts.get(write.getMemRef()).layout.isDense()))
    return std::nullopt;
  problem.isSummed.assign(problem.extents.size(), true);
  problem.isSummed[kNoAxis] = false;
  for (size_t dimension : llvm::seq(accesses.front().size()))
    problem.isSummed[findOwnAxis(problem, reads, accesses, dimension)] = false;
  if (problem.getSummedAxes().empty() || problem.getParallelAxes().empty())
    return std::nullopt;

  Lookup place(problem, reads, value, *target, accesses.front());
  problem.writes = {place.linear};
  problem.ordered = {place.indices, place.strides};
  place.indices.push_back(value);
  problem.reads = findReads(place.indices, reads);
  problem.mergeAxes();
  return MatchedNest{
      std::move(problem), {body.release(), outermost}, outermost.getLoc()};
}
