//===- SeparateChecks.cpp - Checks in loops of their own ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel cannot fail, so a nest that checks its indices would stay scalar.
// Its checks therefore run before it, one after the other. If several fail, the
// error is that of the first in the body.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/Sources.h"
#include "Problem/StoreLoops.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_SEPARATECHECKS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Opens a loop around a check, and returns its index. If the check does not
/// use that index, one iteration is enough, but an empty loop must stay empty.
static Value openLoop(ImplicitLocOpBuilder &builder, OpFoldResult first,
                      OpFoldResult end, bool isUsed) {
  Value lower =
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), first);
  std::optional<int64_t> from = getConstantIntValue(first),
                         to = getConstantIntValue(end);
  if (!isUsed && from && to && *from < *to)
    return lower;
  Value upper = getValueOrCreateConstantIndexOp(builder, builder.getLoc(), end);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  if (!isUsed)
    upper = arith::MinSIOp::create(builder, upper,
                                   arith::AddIOp::create(builder, lower, one));
  auto loop = scf::ForOp::create(builder, lower, upper, one);
  builder.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

/// Moves a check to the builder's place, where it computes its own operands.
static void moveCheck(OpBuilder &builder, einrt::AssertOp check,
                      Operation *scope, IRMapping &clones) {
  for (Value operand : check->getOperands())
    recompute(builder, operand, scope, clones);
  builder.clone(*check, clones);
  check.erase();
}

//===----------------------------------------------------------------------===//
// linalg.generic
//===----------------------------------------------------------------------===//

static bool dependsOnLoop(linalg::GenericOp op, const SetVector<Value> &sources,
                          unsigned loop) {
  return llvm::any_of(sources, [&](Value source) {
    if (auto argument = dyn_cast<BlockArgument>(source))
      return op.getMatchingIndexingMap(op.getMatchingOpOperand(argument))
          .isFunctionOfDim(loop);
    auto index = source.getDefiningOp<linalg::IndexOp>();
    return index && index.getDim() == loop;
  });
}

static bool canSeparateChecks(linalg::GenericOp op) {
  SmallVector<Value> checked;
  for (Operation &scalar : op.getBody()->without_terminator()) {
    if (isa<einrt::AssertOp>(scalar))
      llvm::append_range(checked, scalar.getOperands());
    else if (scalar.getNumRegions() > 0 || !isMemoryEffectFree(&scalar))
      return false;
  }
  SetVector<Value> sources = findSources(checked, op);
  if (checked.empty() || llvm::any_of(op.getRegionOutputArgs(), [&](Value old) {
        return sources.contains(old);
      }))
    return false;
  // An empty loop skips the checks, but a sum may still pack a factor that does
  // not depend on that loop.
  for (auto lookup : op.getBody()->getOps<tensor::ExtractOp>()) {
    SetVector<Value> own = findSources(lookup.getResult(), op);
    for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
      if (extent <= 0 && !sources.contains(lookup) &&
          !dependsOnLoop(op, own, loop))
        return false;
  }
  return true;
}

/// Builds a reduction that tells whether a check fails anywhere. Returns null
/// unless the check's inputs span all loops, since it is cheap otherwise.
static Value buildSearchForFault(ImplicitLocOpBuilder &builder,
                                 linalg::GenericOp op, einrt::AssertOp check,
                                 ArrayRef<OpOperand *> used) {
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : used) {
    inputs.push_back(input->get());
    maps.push_back(op.getMatchingIndexingMap(input));
  }
  MLIRContext *context = op.getContext();
  unsigned numLoops = op.getNumLoops();
  if (maps.empty() || numLoops == 0 ||
      !inversePermutation(concatAffineMaps(maps, context)))
    return {};
  maps.push_back(AffineMap::get(numLoops, 0, context));
  Value yes = arith::ConstantOp::create(builder, builder.getBoolAttr(true));
  Value empty =
      tensor::EmptyOp::create(builder, ArrayRef<int64_t>(), yes.getType());
  auto all = linalg::GenericOp::create(
      builder, empty.getType(), inputs,
      linalg::FillOp::create(builder, yes, empty).getResults(), maps,
      SmallVector<utils::IteratorType>(numLoops,
                                       utils::IteratorType::reduction),
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        IRMapping clones;
        for (auto [input, element] : llvm::zip(used, elements))
          clones.map(op.getMatchingBlockArgument(input), element);
        Value holds = recompute(body, check.getCondition(), op, clones);
        holds = arith::AndIOp::create(body, loc, elements.back(), holds);
        linalg::YieldOp::create(body, loc, holds);
      });
  return arith::XOrIOp::create(
      builder,
      tensor::ExtractOp::create(builder, all.getResult(0), ValueRange()), yes);
}

static void separateCheck(linalg::GenericOp op, einrt::AssertOp check) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SetVector<Value> sources = findSources(check->getOperands(), op);
  auto used =
      llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
        return sources.contains(op.getMatchingBlockArgument(input));
      });
  if (Value fails = buildSearchForFault(builder, op, check, used))
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, fails, /*withElseRegion=*/false)
            .thenBlock());

  SmallVector<Value> indices;
  for (const Range &range :
       cast<linalg::LinalgOp>(*op).createLoopRanges(builder, op.getLoc()))
    indices.push_back(openLoop(builder, range.offset, range.size,
                               dependsOnLoop(op, sources, indices.size())));
  IRMapping clones;
  for (auto index : op.getBody()->getOps<linalg::IndexOp>())
    clones.map(index.getResult(), indices[index.getDim()]);
  for (OpOperand *input : used) {
    Value element = input->get();
    if (isa<TensorType>(element.getType()))
      element = tensor::ExtractOp::create(
          builder, element,
          *affine::expandAffineMap(builder, op.getLoc(),
                                   op.getMatchingIndexingMap(input), indices));
    clones.map(op.getMatchingBlockArgument(input), element);
  }
  moveCheck(builder, check, op, clones);
}

/// Moves the extents that a body asks for before the op, because a kernel takes
/// them as scalars. Front ends need them to count an index from the end.
static void hoistExtents(linalg::GenericOp op) {
  for (auto dim :
       llvm::make_early_inc_range(op.getBody()->getOps<tensor::DimOp>())) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (!axis || !isSpeculatable(dim) ||
        !findSources(dim.getSource(), op).empty())
      continue;
    OpBuilder builder(op);
    dim.replaceAllUsesWith(
        tensor::DimOp::create(builder, dim.getLoc(), dim.getSource(), *axis)
            .getResult());
    dim.erase();
  }
}

static void separateChecks(linalg::GenericOp op) {
  hoistExtents(op);
  if (!canSeparateChecks(op))
    return;
  for (einrt::AssertOp check :
       llvm::make_early_inc_range(op.getBody()->getOps<einrt::AssertOp>()))
    separateCheck(op, check);
  eraseDeadOps(op);
}

//===----------------------------------------------------------------------===//
// scf.for
//===----------------------------------------------------------------------===//

static void separateChecks(StoreLoops nest) {
  scf::ForOp outermost = nest.loops.front();
  SmallVector<einrt::AssertOp> checks;
  for (scf::ForOp loop : llvm::reverse(nest.loops))
    moveLoopInvariantCode(loop);
  for (scf::ForOp loop : nest.loops)
    llvm::append_range(checks, loop.getOps<einrt::AssertOp>());
  auto readsResults = [&](einrt::AssertOp check) {
    return llvm::any_of(findSources(check->getOperands(), outermost),
                        [&](Value source) {
                          auto load = source.getDefiningOp<memref::LoadOp>();
                          return load && nest.mayOverwrite(load);
                        });
  };
  if (!nest.isRectangular() || llvm::any_of(checks, readsResults))
    return;

  for (einrt::AssertOp check : checks) {
    ImplicitLocOpBuilder builder(outermost.getLoc(), outermost);
    SetVector<Value> sources = findSources(check->getOperands(), outermost);
    IRMapping clones;
    for (scf::ForOp loop : nest.loops)
      if (Value index = loop.getInductionVar(); loop->isAncestor(check))
        clones.map(index,
                   openLoop(builder, loop.getLowerBound(), loop.getUpperBound(),
                            sources.contains(index)));
    moveCheck(builder, check, outermost, clones);
  }
  eraseDeadOps(outermost);
}

namespace {
struct SeparateChecks : ein::impl::SeparateChecksBase<SeparateChecks> {
  void runOnOperation() override {
    SmallVector<Operation *> nests;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<linalg::GenericOp, scf::ForOp>(op))
        nests.push_back(op);
      return isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                       : WalkResult::advance();
    });
    for (Operation *op : nests) {
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        if (std::optional<StoreLoops> nest = StoreLoops::find(loop))
          separateChecks(*nest);
      } else if (cast<linalg::GenericOp>(op).hasPureTensorSemantics()) {
        separateChecks(cast<linalg::GenericOp>(op));
      }
    }
  }
};
} // namespace
