//===- Match.cpp - From linalg ops to problems ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Match.h"
#include "Analysis/Layouts.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/Ein/ShapeContext.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/Lookup.h"
#include "Problem/ScalarBody.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static bool isLinear(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return !isa<AffineSymbolExpr>(expr);
  return isLinear(binary.getLHS()) &&
         (expr.getKind() == AffineExprKind::Add
              ? isLinear(binary.getRHS())
              : expr.getKind() == AffineExprKind::Mul &&
                    isa<AffineConstantExpr>(binary.getRHS()));
}

Operation *codegen::findCombiningOp(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1)
    return nullptr;
  Value accumulator = op.getRegionOutputArgs().front();
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  return combiner && accumulator.hasOneUse() &&
                 *accumulator.user_begin() == combiner &&
                 (isa<complex::AddOp>(combiner) ||
                  linalg::getCombinerOpKind(combiner))
             ? combiner
             : nullptr;
}

static bool isSupportedScalarOp(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return !isInBody(load.getMemRef());
  return isa<linalg::IndexOp>(op) || hasVectorForm(op);
}

bool codegen::isSupported(linalg::LinalgOp op) {
  auto isPlain = [](Type type) {
    return isSupportedElement(getElementTypeOrSelf(type));
  };
  if (!op.hasPureBufferSemantics() ||
      !llvm::all_of(op->getOperandTypes(), isPlain) ||
      op.getNumDpsInits() == 0 ||
      (op.getNumReductionLoops() > 0 && !findCombiningOp(op)))
    return false;
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!isSupportedScalarOp(&scalar) ||
        !llvm::all_of(scalar.getResultTypes(), isSupportedElement))
      return false;

  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!llvm::all_of(map.getResults(), isLinear))
      return false;
    if (!op.isDpsInit(&operand))
      continue;
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return false;
    for (auto [loop, iterator] : llvm::enumerate(iterators))
      if (map.isFunctionOfDim(loop) != linalg::isParallelIterator(iterator))
        return false;
  }
  return true;
}

/// Returns the neutral element of a combining op, or null if it has none.
static TypedAttr getIdentity(Operation *combiner) {
  Type type = combiner->getResult(0).getType();
  if (isa<complex::AddOp>(combiner))
    return Builder(combiner).getZeroAttr(getPartType(type));
  if (!type.isIndex())
    return arith::getNeutralElement(combiner).value_or(TypedAttr());
  // Upstream would ask for the bit width of `index`, which has none. So the
  // identity is taken from a copy of the op on `i64`.
  OwningOpRef<Operation *> wide = combiner->clone();
  (*wide)->getResult(0).setType(Builder(combiner).getI64Type());
  return IntegerAttr::get(type,
                          cast<IntegerAttr>(getIdentity(*wide)).getValue());
}

/// Gives a sum two factors and an update, if its term is their product in the
/// semiring whose addition `combiner` is.
static bool matchProduct(Problem &problem, Operation *combiner, Value term,
                         ArrayRef<Operand> reads) {
  std::optional<Semiring> semiring = matchAddition(combiner);
  Operation *product = term.getDefiningOp();
  if (!semiring || !multipliesScalars(product, *semiring) ||
      product->getBlock() != combiner->getBlock())
    return false;
  Sum &sum = *problem.sum;
  for (Value value : product->getOperands())
    sum.factors.push_back({value, findReads(value, reads)});
  const Update *update = einrt::findPlainUpdate(term.getType(), *semiring);
  // A maximum of sums is often a softmax's, of scores and their mask. That
  // reuses only one of the two, and fuses better as a reduction.
  auto isReused = [&](const Factor &factor) {
    return llvm::any_of(problem.getParallelAxes(),
                        [&](Axis axis) { return !factor.dependsOn(axis); });
  };
  if (semiring != Semiring::PlusTimes &&
      (!update || !llvm::all_of(sum.factors, isReused)))
    return false;
  sum.update = update;
  return true;
}

/// Fills in the sum of a reduction op. A term that is a product becomes two
/// factors, and any other term becomes one.
static void matchSum(Problem &problem, linalg::LinalgOp op,
                     ArrayRef<Operand> reads) {
  Operation *combiner = findCombiningOp(op);
  Value accumulator = op.getRegionOutputArgs().front();
  Value term =
      combiner->getOperand(combiner->getOperand(0) == accumulator ? 1 : 0);
  Sum &sum = problem.sum.emplace();
  sum.kind =
      linalg::getCombinerOpKind(combiner).value_or(vector::CombiningKind::ADD);
  sum.identity = getIdentity(combiner);
  sum.totals = {term};

  problem.reads = findReads(accumulator, reads);
  if (!matchProduct(problem, combiner, term, reads))
    sum.factors = {{term, findReads(term, reads)}};
}

std::optional<Problem> codegen::match(linalg::LinalgOp op, ShapeContext &shapes,
                                      Layouts &layouts) {
  Problem problem;
  problem.extents.assign(op.getNumLoops() + 1, shapes.constant(1));
  problem.isSummed = {false};
  for (utils::IteratorType iterator : op.getIteratorTypesArray())
    problem.isSummed.push_back(linalg::isReductionIterator(iterator));
  Operand blank{{},
                {},
                shapes.constant(0),
                Shape(problem.extents.size(), shapes.constant(0))};

  SmallVector<Operand> reads;
  for (OpOperand &use : op->getOpOperands()) {
    if (!isa<MemRefType>(use.get().getType()))
      continue;
    std::optional<Table> view = findTable(use.get(), layouts);
    if (!view)
      return std::nullopt;
    Operand operand = blank;
    operand.buffer = view->buffer;
    operand.offset = view->offset;
    operand.isConstant =
        isa_and_nonnull<memref::GetGlobalOp>(view->buffer.getDefiningOp());
    for (auto [index, extent, stride] :
         llvm::zip(op.getMatchingIndexingMap(&use).getResults(),
                   shapes.getRankedShape(use.get()), view->strides)) {
      operand.addIndex(index, stride);
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        problem.extents[getAxis(loop.getPosition())] = extent;
    }
    if (use.getOperandNumber() < op.getBlock()->getNumArguments())
      reads.emplace_back(operand).scalar = op.getMatchingBlockArgument(&use);
    if (op.isDpsInit(&use))
      problem.writes.emplace_back(operand).scalar =
          op.getMatchingYieldValue(&use)->get();
  }

  for (Operation &scalar : *op.getBlock()) {
    if (auto index = dyn_cast<linalg::IndexOp>(scalar)) {
      reads.emplace_back(blank).scalar = index;
      reads.back().strides[getAxis(index.getDim())] = shapes.constant(1);
    } else if (auto load = dyn_cast<memref::LoadOp>(scalar)) {
      std::optional<Table> table = findTable(load.getMemRef(), layouts);
      if (!table)
        return std::nullopt;
      problem.tables[load] = *table;
    }
  }

  if (op.getNumReductionLoops() > 0)
    matchSum(problem, op, reads);
  else
    problem.reads =
        findReads(op.getBlock()->getTerminator()->getOperands(), reads);
  if (problem.sum && !problem.sum->identity)
    return std::nullopt;
  problem.mergeAxes();
  return problem;
}
