//===- SplitReductions.cpp - One reduction for each result ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel has one sum. The reductions that this pass leaves share their outer
// loops, so they form a chain, and all but the first read from a cache.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Problem/Extreme.h"
#include "Problem/Sources.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ein {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Kind = arith::AtomicRMWKind;
using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

namespace {
/// Builds, before a reduction, ops that each compute one of its results.
class Splitter {
public:
  explicit Splitter(linalg::GenericOp op) : op(op), builder(op.getLoc(), op) {}

  Value buildIndependent(unsigned result);
  /// Finds the extreme number, and then the winner, which has the least *key*.
  /// From its highest bit on, a key holds whether the term is a number if NaNs
  /// win, its rank in the order of preference, and its sign if the result is a
  /// float. The key of a term that cannot win has all bits set.
  Value buildExtreme(unsigned result, const Extreme &extreme);

private:
  /// Computes the next value of an accumulator. It gets the scalar of the old
  /// body that was asked for, the elements of the further inputs, and last the
  /// accumulator.
  using BodyBuilder = function_ref<Value(Value scalar, ValueRange elements)>;

  /// Builds a reduction with the op's loops. `inputs` are shaped as the result.
  /// `accumulator` is the old one, if `scalar` needs it.
  Value reduce(Value scalar, ValueRange inputs, Value start, BodyBuilder update,
               Value accumulator = {});
  Value buildEmpty(Type element);
  Value buildFilled(Value scalar);
  Value getInteger(Type type, int64_t value);
  Value getTopBit(Type type);
  Value getNaN(Type type);
  Value getPosition(Type type);
  Value isNaN(Value number);

  Value findLeastKey(Value term, ValueRange inputs, Type type,
                     BodyBuilder getKey);
  Value keepIf(Value condition, Value key);
  Value replayWinner(unsigned result, const Extreme &extreme, Value best,
                     Value keys, bool hasSign);
  Value getRank(const Extreme &extreme, Value position);

  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Splitter::buildEmpty(Type element) {
  return tensor::EmptyOp::create(
      builder,
      tensor::getMixedSizes(builder, op.getLoc(), op.getDpsInits().front()),
      element);
}

Value Splitter::buildFilled(Value scalar) {
  return linalg::FillOp::create(builder, scalar, buildEmpty(scalar.getType()))
      .getResult(0);
}

Value Splitter::getInteger(Type type, int64_t value) {
  return arith::ConstantOp::create(builder,
                                   builder.getIntegerAttr(type, value));
}

Value Splitter::getTopBit(Type type) {
  return getInteger(type, llvm::minIntN(type.getIntOrFloatBitWidth()));
}

Value Splitter::getNaN(Type type) {
  return arith::ConstantOp::create(builder, builder.getFloatAttr(type, NAN));
}

Value Splitter::getPosition(Type type) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  return arith::IndexCastOp::create(
      builder, type, linalg::IndexOp::create(builder, loops.front()));
}

Value Splitter::isNaN(Value number) {
  return arith::CmpFOp::create(builder, FloatOrder::UNO, number, number);
}

Value Splitter::reduce(Value scalar, ValueRange inputs, Value start,
                       BodyBuilder update, Value accumulator) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap perResult = maps.back();
  maps.truncate(op.getNumDpsInputs());
  maps.append(inputs.size() + 1, perResult);
  SmallVector<Value> operands = op.getDpsInputs();
  llvm::append_range(operands, inputs);
  return linalg::GenericOp::create(
             builder, start.getType(), operands, start, maps,
             op.getIteratorTypesArray(),
             [&](OpBuilder &body, Location, ValueRange elements) {
               OpBuilder::InsertionGuard guard(builder);
               builder.setInsertionPointToEnd(body.getBlock());
               IRMapping clones;
               clones.map(op.getRegionInputArgs(), elements);
               if (accumulator)
                 clones.map(accumulator, elements.back());
               linalg::YieldOp::create(
                   builder, update(recompute(builder, scalar, op, clones),
                                   elements.take_back(inputs.size() + 1)));
             })
      .getResult(0);
}

Value Splitter::buildIndependent(unsigned result) {
  // A kernel absorbs a fill, but would have to copy a constant.
  Value start = op.getDpsInits()[result];
  if (TypedAttr filler = findFiller(start))
    start = builder.createOrFold<tensor::CastOp>(
        start.getType(),
        buildFilled(arith::ConstantOp::create(builder, filler)));
  return reduce(
      op.getBody()->back().getOperand(result), {}, start,
      [](Value next, ValueRange) { return next; },
      op.getRegionOutputArgs()[result]);
}

Value Splitter::keepIf(Value condition, Value key) {
  return arith::SelectOp::create(builder, condition, key,
                                 getInteger(key.getType(), -1));
}

Value Splitter::findLeastKey(Value term, ValueRange inputs, Type type,
                             BodyBuilder getKey) {
  return reduce(term, inputs, buildFilled(getInteger(type, -1)),
                [&](Value own, ValueRange elements) -> Value {
                  return arith::MinUIOp::create(builder, elements.back(),
                                                getKey(own, elements));
                });
}

/// Turns a position into its rank, and a rank back into its position.
Value Splitter::getRank(const Extreme &extreme, Value position) {
  if (!extreme.prefersLast)
    return position;
  Value last = getInteger(position.getType(), extreme.maxLength - 1);
  return arith::SubIOp::create(builder, last, position);
}

Value Splitter::buildExtreme(unsigned result, const Extreme &extreme) {
  bool hasSign = isa<FloatType>(getElementTypeOrSelf(op->getResult(result)));
  int keyBits = llvm::bit_width<uint64_t>(extreme.maxLength) + hasSign +
                extreme.prefersNaN;
  Type type = extreme.term.getType(),
       keyType = builder.getIntegerType(keyBits <= 32 ? 32 : 64);

  // The terms that do not count become NaN, which the reductions then ignore.
  SmallVector<Value> inputs;
  if (extreme.stopsAtNaN)
    inputs.push_back(
        findLeastKey(extreme.term, {}, keyType, [&](Value term, ValueRange) {
          return keepIf(isNaN(term), getPosition(keyType));
        }));
  auto getCounted = [&](Value term, ValueRange elements) -> Value {
    if (!extreme.stopsAtNaN)
      return term;
    Value counts = arith::CmpIOp::create(
        builder, IntegerOrder::ult, getPosition(keyType), elements.front());
    return arith::SelectOp::create(builder, counts, term, getNaN(type));
  };

  // A reduction that starts from a number, and not from NaN, is cheaper.
  Kind order = extreme.kind == Kind::maxnumf   ? Kind::maximumf
               : extreme.kind == Kind::minnumf ? Kind::minimumf
                                               : extreme.kind;
  Value identity = arith::getIdentityValue(order, type, builder, op.getLoc());
  inputs.push_back(reduce(extreme.term, inputs, buildFilled(identity),
                          [&](Value term, ValueRange elements) {
                            return arith::getReductionOp(
                                extreme.kind, builder, op.getLoc(),
                                elements.back(), getCounted(term, elements));
                          }));

  auto getKey = [&](Value term, ValueRange elements) -> Value {
    term = getCounted(term, elements);
    Value best = elements.drop_back().back(), wins;
    if (isa<FloatType>(type))
      wins = arith::CmpFOp::create(builder, FloatOrder::OEQ, term, best);
    else
      wins = arith::CmpIOp::create(builder, IntegerOrder::eq, term, best);
    Value key = getRank(extreme, getPosition(keyType));
    if (hasSign) {
      Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth());
      Value sign = arith::CmpIOp::create(
          builder, IntegerOrder::slt,
          arith::BitcastOp::create(builder, bits, term), getInteger(bits, 0));
      key = arith::OrIOp::create(
          builder, arith::AddIOp::create(builder, key, key),
          arith::ExtUIOp::create(builder, keyType, sign));
    }
    if (!extreme.prefersNaN)
      return keepIf(wins, key);
    Value ofNumber =
        keepIf(wins, arith::OrIOp::create(builder, key, getTopBit(keyType)));
    return arith::SelectOp::create(builder, isNaN(term), key, ofNumber);
  };
  Value keys = findLeastKey(extreme.term, inputs, keyType, getKey);
  return replayWinner(result, extreme, inputs.back(), keys, hasSign);
}

Value Splitter::replayWinner(unsigned result, const Extreme &extreme,
                             Value best, Value keys, bool hasSign) {
  auto replay = [&](OpBuilder &body, Location, ValueRange elements) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(body.getBlock());
    Value term = elements[0], key = elements[1], rank = key;
    Type keyType = key.getType();
    if (extreme.prefersNaN) {
      Value top = getTopBit(keyType);
      Value isNumber =
          arith::CmpIOp::create(builder, IntegerOrder::uge, key, top);
      term = arith::SelectOp::create(builder, isNumber, term,
                                     getNaN(term.getType()));
      rank = arith::SelectOp::create(
          builder, isNumber, arith::XOrIOp::create(builder, key, top), key);
    }
    if (hasSign) {
      Value size = math::AbsFOp::create(builder, term);
      term = arith::SelectOp::create(
          builder, arith::TruncIOp::create(builder, builder.getI1Type(), key),
          arith::NegFOp::create(builder, size), size);
      rank = arith::ShRUIOp::create(builder, rank, getInteger(keyType, 1));
    }
    ValueRange starts = elements.drop_front(2);
    IRMapping clones;
    clones.map(op.getRegionOutputArgs(), starts);
    clones.map(extreme.term, term);
    if (extreme.position)
      clones.map(extreme.position,
                 convertScalarToDtype(builder, op.getLoc(),
                                      getRank(extreme, rank),
                                      extreme.position.getType(),
                                      /*isUnsignedCast=*/false));
    Value next =
        recompute(builder, op.getBody()->back().getOperand(result), op, clones);
    Value hasWinner = arith::CmpIOp::create(builder, IntegerOrder::ne, key,
                                            getInteger(keyType, -1));
    next = arith::SelectOp::create(builder, hasWinner, next, starts[result]);
    linalg::YieldOp::create(builder, next);
  };

  SmallVector<Value> inputs{best, keys};
  llvm::append_range(inputs, op.getDpsInits());
  auto type = cast<RankedTensorType>(op->getResult(result).getType());
  Value empty = buildEmpty(type.getElementType());
  auto map = linalg::GenericOp::create(
      builder, empty.getType(), inputs, empty,
      SmallVector<AffineMap>(inputs.size() + 1,
                             builder.getMultiDimIdentityMap(type.getRank())),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      replay);
  return builder.createOrFold<tensor::CastOp>(type, map.getResult(0));
}

/// Whether all results of an op have one element for each index of its parallel
/// loops, in the same order, and its body only computes scalars.
static bool isPlainReduction(linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!op.hasPureTensorSemantics() || op.getNumReductionLoops() == 0 ||
      op->getNumResults() == 0 || !maps.back().isProjectedPermutation() ||
      !llvm::all_equal(ArrayRef(maps).take_back(op->getNumResults())))
    return false;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (maps.back().isFunctionOfDim(loop) !=
        linalg::isParallelIterator(iterator))
      return false;
  return llvm::all_of(op.getBody()->without_terminator(), [](Operation &own) {
    return own.getNumRegions() == 0 && isMemoryEffectFree(&own);
  });
}

static void split(linalg::GenericOp op) {
  SmallVector<std::pair<unsigned, std::optional<Extreme>>> used;
  for (unsigned result : llvm::seq(op->getNumResults())) {
    if (op->getResult(result).use_empty())
      continue;
    std::optional<Extreme> extreme = Extreme::find(op, result);
    if (!extreme && (op->getNumResults() == 1 ||
                     findAccumulators(op, result) != ArrayRef(result)))
      return;
    used.emplace_back(result, extreme);
  }
  Splitter splitter(op);
  for (const auto &[result, extreme] : used)
    op->getResult(result).replaceAllUsesWith(
        extreme ? splitter.buildExtreme(result, *extreme)
                : splitter.buildIndependent(result));
  op.erase();
}

namespace {
struct SplitReductions : ein::impl::SplitReductionsBase<SplitReductions> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](linalg::ReduceOp op) {
      rewriter.setInsertionPoint(op);
      if (op.getNumDpsInits() > 1 ||
          !op.getBody()->getOps<arith::SelectOp>().empty())
        (void)linalg::generalizeNamedOp(rewriter, op);
    });
    getOperation()->walk([&](linalg::GenericOp op) {
      if (isPlainReduction(op))
        split(op);
    });
  }
};
} // namespace
