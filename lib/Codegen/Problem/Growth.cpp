//===- Growth.cpp - Tensors that outgrow their sources --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Growth.h"
#include "Machine/TypicalCaches.h"

#include "Analysis/Layouts.h"
#include "Analysis/SymbolicShapes.h"
#include "Transforms/Utils.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

double TensorNest::countPoints() const {
  double points = 1;
  for (int64_t extent : extents)
    points *= static_cast<double>(extent);
  return points;
}

std::optional<unsigned> codegen::findAxisOf(AffineMap map, unsigned loop) {
  if (!map)
    return std::nullopt;
  return map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
}

tensor::EmptyOp codegen::findEmptyDestination(linalg::GenericOp op) {
  Value start = op.getDpsInits().front();
  if (auto fill = start.getDefiningOp<linalg::FillOp>())
    start = fill.getDpsInits().front();
  return start.getDefiningOp<tensor::EmptyOp>();
}

/// Whether a map has only constants and loops, each loop at most once.
static bool picksLoops(AffineMap map) {
  llvm::SmallDenseSet<AffineExpr> seen;
  return llvm::all_of(map.getResults(), [&](AffineExpr index) {
    return isa<AffineConstantExpr>(index) ||
           (isa<AffineDimExpr>(index) && seen.insert(index).second);
  });
}

/// Turns a map into a view of a row-major tensor into one into that tensor.
/// Returns null unless each axis of the view is a whole axis of the tensor, or
/// repeats its elements. A loop of the second kind must be in `resultMap`, from
/// which it then takes its extent.
static AffineMap composeView(AffineMap map, const Layout &view,
                             const Shape &shape, AffineMap resultMap) {
  ExtentPool &pool = view.offset.getPool();
  Shape strides = Layout::getRowMajor(shape, pool.constant(0)).strides;
  SmallVector<AffineExpr> indices(shape.size());
  Extent offset = view.offset;
  for (unsigned own : llvm::seq(map.getNumResults())) {
    AffineExpr index = map.getResult(own);
    Extent extent = view.shape[own], stride = view.strides[own];
    if (auto constant = dyn_cast<AffineConstantExpr>(index)) {
      offset = offset + stride * constant.getValue();
      continue;
    }
    if (extent.is(1) || stride.is(0)) {
      if (!resultMap.getResultPosition(index))
        return {};
      continue;
    }
    auto axes = llvm::seq(shape.size());
    auto axis = llvm::find_if(axes, [&](size_t candidate) {
      return !indices[candidate] &&
             pool.provesEqual(shape[candidate], extent) &&
             pool.provesEqual(strides[candidate], stride);
    });
    if (axis == axes.end())
      return {};
    indices[*axis] = index;
  }

  // The offset picks one index of each remaining axis.
  int64_t rest = offset.getConstant().value_or(-1);
  for (auto [index, extent, stride] : llvm::zip(indices, shape, strides)) {
    if (index)
      continue;
    int64_t step = stride.getConstant().value_or(0),
            place = step > 0 && rest > 0 ? rest / step : 0;
    if (place >= extent.getConstant().value_or(0))
      return {};
    rest -= place * step;
    index = getAffineConstantExpr(place, map.getContext());
  }
  return rest == 0
             ? AffineMap::get(map.getNumDims(), 0, indices, map.getContext())
             : AffineMap();
}

static int64_t getLikelyExtent(Extent extent) {
  return std::max<int64_t>(extent.estimate(), 1);
}

static TensorRead describeRead(OpOperand &use, AffineMap resultMap,
                               ShapeContext &shapes, Layouts &layouts) {
  if (!isa<RankedTensorType>(use.get().getType()))
    return {};
  auto [root, layout] = layouts.get(use.get());
  TensorRead read;
  read.root = root;
  for (auto [extent, stride] : llvm::zip(layout.shape, layout.strides)) {
    read.strides.push_back(stride.estimate());
    if (stride.is(0))
      continue;
    read.elements *= static_cast<double>(getLikelyExtent(extent));
    read.degree += extent.getPolynomial().getDegree();
  }
  AffineMap map =
      cast<linalg::GenericOp>(use.getOwner()).getMatchingIndexingMap(&use);
  if (picksLoops(map))
    read.map =
        root == use.get()
            ? map
            : composeView(map, layout, shapes.getRankedShape(root), resultMap);
  return read;
}

static bool isTensorNest(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() && op->getNumResults() == 1 &&
         op.getIndexingMapsArray().back().isProjectedPermutation() &&
         op.getIndexingMapsArray().back().getNumResults() ==
             op.getNumParallelLoops() &&
         llvm::all_of(op.getBody()->without_terminator(), [](Operation &own) {
           return own.getNumRegions() == 0 && isMemoryEffectFree(&own);
         });
}

static TensorNest describeNest(linalg::GenericOp op, ShapeContext &shapes,
                               Layouts &layouts) {
  TensorNest nest;
  nest.op = op;
  nest.resultMap = op.getIndexingMapsArray().back();
  nest.extents.assign(op.getNumLoops(), 1);
  nest.isStatic.assign(op.getNumLoops(), false);
  for (OpOperand &use : op->getOpOperands()) {
    if (op.isDpsInput(&use))
      nest.reads.push_back(describeRead(use, nest.resultMap, shapes, layouts));
    if (!isa<RankedTensorType>(use.get().getType()))
      continue;
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&use).getResults(),
                   shapes.getRankedShape(use.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        nest.extents[loop.getPosition()] = getLikelyExtent(extent);
        nest.isStatic[loop.getPosition()] = extent.getConstant().has_value();
      }
  }
  for (auto lookup : op.getBody()->getOps<tensor::ExtractOp>())
    nest.tableElements =
        std::max(nest.tableElements,
                 static_cast<double>(getLikelyExtent(shapes.getPool().product(
                     shapes.getRankedShape(lookup.getTensor())))));
  for (Extent extent : shapes.getRankedShape(op.getDpsInits().front())) {
    nest.elements *= static_cast<double>(getLikelyExtent(extent));
    nest.degree += extent.getPolynomial().getDegree();
  }
  return nest;
}

LogicalResult Growth::analyze(FunctionOpInterface function) {
  nests.clear();
  // A tensor may stand for a buffer, and so could not be read at a later time.
  if (contains(function, [](Operation *op) {
        return llvm::any_of(op->getOperandTypes(),
                            llvm::IsaPred<BaseMemRefType>);
      }))
    return success();
  ShapeContext shapes;
  Layouts layouts(shapes);
  if (failed(walkShapes(function, shapes, [&](Operation *op) {
        if (auto view = dyn_cast<StridedViewOpInterface>(op))
          (void)layouts.update(view);
        else if (auto generic = dyn_cast<linalg::GenericOp>(op);
                 generic && isTensorNest(generic))
          nests[op] = describeNest(generic, shapes, layouts);
        return success();
      })))
    return failure();
  for (Type type : function.getArgumentTypes())
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      argumentDegree = std::max(argumentDegree, tensor.getNumDynamicDims());
  for (auto &[op, nest] : nests)
    nest.isMovable = findEmptyDestination(nest.op) &&
                     isOnlyReadByNests(op->getResult(0), op->getBlock());
  measureSources();
  return success();
}

/// Whether only nests of one block use a tensor, as inputs that they index by
/// its own axes. Its extents may be asked for too.
bool Growth::isOnlyReadByNests(Value tensor, Block *block) const {
  return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto dim = dyn_cast<tensor::DimOp>(user))
      return findProducer(tensor) && dim.getConstantIndex().has_value() &&
             *dim.getConstantIndex() >= 0 &&
             *dim.getConstantIndex() <
                 cast<ShapedType>(tensor.getType()).getRank();
    if (isa<StridedViewOpInterface>(user))
      return use.getOperandNumber() == 0 &&
             isOnlyReadByNests(user->getResult(0), block);
    const TensorNest *reader = find(user);
    if (!reader || user->getBlock() != block ||
        use.getOperandNumber() >= reader->reads.size())
      return false;
    const TensorRead &read = reader->reads[use.getOperandNumber()];
    return read.map && findProducer(read.root);
  });
}

void Growth::measureSources() {
  for (TensorNest &nest : llvm::make_second_range(nests)) {
    // Positions count as a source, so that a vector never grows.
    nest.sourceDegree = argumentDegree;
    nest.sourceElements = nest.tableElements;
    for (int64_t extent : nest.extents)
      nest.sourceElements =
          std::max(nest.sourceElements, static_cast<double>(extent));
    for (const TensorRead &read : nest.reads) {
      const TensorNest *grown =
          grows(read.root) ? findProducer(read.root) : nullptr;
      nest.sourceElements = std::max(
          nest.sourceElements, grown ? grown->sourceElements : read.elements);
      nest.sourceDegree = std::max(nest.sourceDegree,
                                   grown ? grown->sourceDegree : read.degree);
    }
  }
}

const TensorNest *Growth::find(Operation *op) const {
  const auto *found = nests.find(op);
  return found == nests.end() ? nullptr : &found->second;
}

bool Growth::exceedsSources(Value tensor, double factor) const {
  // Fewer elements of `f32` than these stay in L2 while other data passes.
  constexpr double kMinElements = kTypicalLevel2Bytes / 4.0 / sizeof(float);
  const TensorNest *nest = findProducer(tensor);
  return nest && nest->isMovable &&
         (nest->degree > nest->sourceDegree ||
          nest->elements >=
              std::max(kMinElements, factor * nest->sourceElements));
}

bool Growth::grows(Value tensor) const {
  // The difference of two operands takes two loads instead of one.
  constexpr double kMinGrowth = 3;
  return exceedsSources(tensor, kMinGrowth);
}

bool Growth::outgrows(Value tensor) const {
  // The hidden layer of a perceptron is less than this many times as wide as
  // its input. Its products are faster apart, where they share their weights.
  constexpr double kMinGrowth = 8;
  return exceedsSources(tensor, kMinGrowth);
}

bool Growth::isHuge(Value tensor) const {
  // So many elements of `f32` fill the L3 cache.
  constexpr double kMinElements = double{kTypicalLevel3Bytes} / sizeof(float);
  // A sum of more terms than these takes longer than a trip through memory.
  constexpr double kFreeTerms = 16;
  const TensorNest *nest = findProducer(tensor);
  double terms = nest->countPoints() / nest->elements;
  return nest->degree > nest->sourceDegree ||
         nest->elements >= kMinElements * std::max(terms / kFreeTerms, 1.0);
}

void Growth::store(Value tensor) {
  nests.find(tensor.getDefiningOp())->second.isMovable = false;
  measureSources();
}
