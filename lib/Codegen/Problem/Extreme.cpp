//===- Extreme.cpp - Recognizing an argmax or an argmin -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Extreme.h"
#include "Problem/Sources.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Kind = arith::AtomicRMWKind;

static Value getUpdate(linalg::GenericOp op, unsigned result) {
  return op.getBody()->back().getOperand(result);
}

static SmallVector<unsigned> findAccumulatorsOf(linalg::GenericOp op,
                                                Value scalar) {
  SetVector<Value> sources = findSources(scalar, op);
  return llvm::filter_to_vector(
      llvm::seq(op->getNumResults()), [&](unsigned result) {
        return sources.contains(op.getRegionOutputArgs()[result]);
      });
}

SmallVector<unsigned> codegen::findAccumulators(linalg::GenericOp op,
                                                unsigned result) {
  return findAccumulatorsOf(op, getUpdate(op, result));
}

static bool takesLarger(Operation *op) {
  return isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp,
             arith::MaxUIOp>(op);
}

static bool takesExtreme(Operation *op) {
  return takesLarger(op) || isa<arith::MinimumFOp, arith::MinNumFOp,
                                arith::MinSIOp, arith::MinUIOp>(op);
}

/// Returns the one scalar that may replace a result's accumulator, or null.
static Value findChallenger(linalg::GenericOp op, unsigned result) {
  SetVector<Value> choices;
  choices.insert(getUpdate(op, result));
  SmallVector<Value> found;
  for (size_t next = 0; next < choices.size(); ++next) {
    Value choice = choices[next];
    Operation *source = choice.getDefiningOp();
    if (findAccumulatorsOf(op, choice).empty())
      found.push_back(choice);
    else if (source && (isa<arith::SelectOp>(source) || takesExtreme(source)))
      choices.insert_range(source->getOperands().take_back(2));
    else if (choice != op.getRegionOutputArgs()[result])
      return {};
  }
  return found.size() == 1 ? found.front() : Value();
}

/// If a scalar is the index of a loop, returns the bits of the narrowest type
/// that it has passed through, and otherwise 0.
static unsigned getPositionBits(linalg::GenericOp op, Value scalar,
                                unsigned loop) {
  Operation *source = scalar.getDefiningOp();
  if (auto index = dyn_cast_or_null<linalg::IndexOp>(source))
    return index->getParentOp() == op && index.getDim() == loop
               ? IndexType::kInternalStorageBitWidth
               : 0;
  if (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::TruncIOp,
                      arith::ExtSIOp, arith::ExtUIOp>(source)) {
    unsigned bits = getPositionBits(op, source->getOperand(0), loop);
    return scalar.getType().isIndex()
               ? bits
               : std::min(bits, scalar.getType().getIntOrFloatBitWidth());
  }
  // StableHLO passes the positions as a tensor.
  if (source || scalar.getParentBlock() != op.getBody())
    return 0;
  OpOperand *input = op.getMatchingOpOperand(cast<BlockArgument>(scalar));
  Value tensor = input->get();
  while (auto conversion = tensor.getDefiningOp<tensor::CastOp>())
    tensor = conversion.getSource();
  auto producer = tensor.getDefiningOp<linalg::GenericOp>();
  std::optional<unsigned> axis =
      op.getMatchingIndexingMap(input).getResultPosition(
          getAffineDimExpr(loop, op.getContext()));
  if (!op.isDpsInput(input) || !axis || !producer ||
      producer->getNumResults() != 1 ||
      !producer.getIndexingMapsArray().back().isIdentity())
    return 0;
  return getPositionBits(producer, getUpdate(producer, 0), *axis);
}

namespace {
/// An accumulator, the scalar that may replace it, and its next value.
struct Contest {
  Value held, challenger, update;
  /// Whether the body orders the two as signed, and as unsigned, integers.
  bool isSigned = false, isUnsigned = false;

  bool has(Value scalar) const {
    return scalar && (scalar == held || scalar == challenger);
  }
};

/// Which accumulators one run of the body replaces.
struct Outcome {
  bool value = false, position = false;
  /// Whether the position is replaced for any order of the positions.
  bool anyPosition = false;
};

/// Runs a body that only compares and selects. It follows each selection, and
/// so needs sample numbers only for the comparisons.
class Referee {
public:
  Referee(linalg::GenericOp op, Contest values, Contest positions)
      : values(values), positions(positions), op(op) {}

  /// Returns the outcome for a term that lies after the held position. Unless
  /// the two numbers tie, the outcome must be the same for any position.
  Outcome decide(double held, double term);

  Contest values, positions;
  /// Whether the body has done something that could not be followed.
  bool hasFailed = false;
  /// Whether the choice of the value has depended on the positions, and whether
  /// it has ever differed from the choice of the position.
  bool valueUsesPositions = false, choicesDiffer = false;

private:
  Outcome run(double held, double term, double position);
  void evaluate(Operation *scalar);
  void compare(Operation *scalar, Value lhs, Value rhs);
  std::optional<bool> getTruth(Value condition) const;

  linalg::GenericOp op;
  /// For each scalar, the accumulator or challenger that it equals.
  DenseMap<Value, Value> chosen;
  DenseMap<Value, double> samples;
  DenseMap<Value, bool> truths;
};
} // namespace

std::optional<bool> Referee::getTruth(Value condition) const {
  if (APInt constant; condition.getType().isInteger(1) &&
                      matchPattern(condition, m_ConstantInt(&constant)))
    return constant.isOne();
  auto found = truths.find(condition);
  return found == truths.end() ? std::nullopt : std::optional(found->second);
}

void Referee::compare(Operation *scalar, Value lhs, Value rhs) {
  Contest &contest = values.has(lhs) ? values : positions;
  if (!contest.has(lhs) || !contest.has(rhs))
    return;
  Value result = scalar->getResult(0);
  double left = samples[lhs], right = samples[rhs];
  if (auto floats = dyn_cast<arith::CmpFOp>(scalar)) {
    truths[result] = arith::applyCmpPredicate(floats.getPredicate(),
                                              APFloat(left), APFloat(right));
  } else if (auto integers = dyn_cast<arith::CmpIOp>(scalar)) {
    using Order = arith::CmpIPredicate;
    Order order = integers.getPredicate();
    contest.isSigned |= llvm::is_contained(
        {Order::slt, Order::sle, Order::sgt, Order::sge}, order);
    contest.isUnsigned |= llvm::is_contained(
        {Order::ult, Order::ule, Order::ugt, Order::uge}, order);
    truths[result] =
        arith::applyCmpPredicate(order, APInt(64, static_cast<uint64_t>(left)),
                                 APInt(64, static_cast<uint64_t>(right)));
  } else if (std::isnan(left) || std::isnan(right)) {
    bool propagates = isa<arith::MaximumFOp, arith::MinimumFOp>(scalar);
    chosen[result] = std::isnan(left) == propagates ? lhs : rhs;
  } else {
    contest.isSigned |= isa<arith::MaxSIOp, arith::MinSIOp>(scalar);
    contest.isUnsigned |= isa<arith::MaxUIOp, arith::MinUIOp>(scalar);
    chosen[result] = (left > right) == takesLarger(scalar) ? lhs : rhs;
  }
}

void Referee::evaluate(Operation *scalar) {
  if (scalar->getNumResults() != 1 || chosen.contains(scalar->getResult(0)))
    return;
  Value result = scalar->getResult(0);
  if (isa<arith::CmpFOp, arith::CmpIOp>(scalar) || takesExtreme(scalar))
    return compare(scalar, chosen.lookup(scalar->getOperand(0)),
                   chosen.lookup(scalar->getOperand(1)));
  if (auto test = dyn_cast<math::IsNaNOp>(scalar)) {
    if (Value number = chosen.lookup(test.getOperand()))
      truths[result] = std::isnan(samples[number]);
  } else if (auto select = dyn_cast<arith::SelectOp>(scalar)) {
    std::optional<bool> condition = getTruth(select.getCondition());
    if (!condition)
      return;
    Value taken = *condition ? select.getTrueValue() : select.getFalseValue();
    if (std::optional<bool> truth = getTruth(taken))
      truths[result] = *truth;
    else if (Value number = chosen.lookup(taken))
      chosen[result] = number;
  } else if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(scalar)) {
    std::optional<bool> lhs = getTruth(scalar->getOperand(0)),
                        rhs = getTruth(scalar->getOperand(1));
    if (lhs && rhs)
      truths[result] = isa<arith::AndIOp>(scalar)  ? *lhs && *rhs
                       : isa<arith::OrIOp>(scalar) ? *lhs || *rhs
                                                   : *lhs != *rhs;
  }
}

/// The held position is always 1.
Outcome Referee::run(double held, double term, double position) {
  chosen.clear();
  truths.clear();
  auto seat = [&](const Contest &contest, double first, double second) {
    chosen[contest.held] = contest.held;
    chosen[contest.challenger] = contest.challenger;
    samples[contest.held] = first;
    samples[contest.challenger] = second;
  };
  seat(values, held, term);
  if (positions.held)
    seat(positions, 1, position);
  for (Operation &scalar : op.getBody()->without_terminator())
    evaluate(&scalar);
  auto isReplaced = [&](const Contest &contest) {
    hasFailed |= !contest.has(chosen.lookup(contest.update));
    return chosen.lookup(contest.update) == contest.challenger;
  };
  bool value = isReplaced(values);
  return {value, positions.held ? isReplaced(positions) : value};
}

Outcome Referee::decide(double held, double term) {
  bool ties = held == term || (std::isnan(held) && std::isnan(term));
  Outcome later = run(held, term, 2);
  for (double position : {0, 1, 2}) {
    Outcome other = run(held, term, position);
    valueUsesPositions |= other.value != later.value;
    later.anyPosition |= other.position;
    choicesDiffer |= other.value != other.position;
    hasFailed |= !ties && (other.value != later.value ||
                           other.position != later.position);
  }
  return later;
}

/// Finds out what NaNs do to a result, and completes `extreme`. Returns false
/// if no single term decides it.
static bool judgeNaNs(Referee &referee, Extreme &extreme, bool isPosition,
                      bool mayStartAsNaN) {
  auto replaces = [&](Outcome outcome) {
    return isPosition ? outcome.position : outcome.value;
  };
  Outcome arrives = referee.decide(1, NAN);
  bool wins = replaces(arrives);
  extreme.stopsAtNaN = arrives.value && !wins;
  extreme.prefersNaN = wins;
  if (!arrives.value && (wins || !mayStartAsNaN))
    return !wins;
  // A NaN that is held must stay. Of the values, any NaN is as good as another.
  Outcome follows = referee.decide(NAN, 1), repeats = referee.decide(NAN, NAN);
  if (follows.value || replaces(follows))
    return false;
  if (isPosition && !wins)
    return !repeats.anyPosition;
  return !isPosition || repeats.position == extreme.prefersLast;
}

std::optional<Extreme> Extreme::find(linalg::GenericOp op, unsigned result) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  SetVector<unsigned> results;
  results.insert(result);
  for (size_t next = 0; next < results.size(); ++next)
    results.insert_range(findAccumulators(op, results[next]));
  if (loops.size() != 1 || results.size() > 2)
    return std::nullopt;

  SmallVector<Contest> contests;
  for (unsigned own : results) {
    contests.push_back({op.getRegionOutputArgs()[own], findChallenger(op, own),
                        getUpdate(op, own)});
    if (!contests.back().challenger)
      return std::nullopt;
  }
  auto getBits = [&](const Contest &contest) {
    return getPositionBits(op, contest.challenger, loops.front());
  };
  bool isPosition = contests.size() == 2 && getBits(contests.front()) > 0;
  if (isPosition)
    std::swap(contests.front(), contests.back());
  Extreme extreme;
  extreme.term = contests.front().challenger;
  int64_t length = op.getStaticLoopRanges()[loops.front()];
  // No loop runs for this many iterations.
  constexpr int64_t kEndless = int64_t{1} << 60;
  extreme.maxLength =
      ShapedType::isStatic(length) ? std::min(length, kEndless) : kEndless;
  if (contests.size() == 2) {
    // A dynamic loop is taken to have positions that fit their `i32` or `i64`.
    unsigned bits = getBits(contests.back());
    extreme.position = contests.back().challenger;
    if (bits == 32)
      extreme.maxLength = std::min<int64_t>(extreme.maxLength, INT32_MAX);
    if (bits == 0 || extreme.position == extreme.term ||
        (ShapedType::isStatic(length) ? !llvm::isIntN(bits, length)
                                      : bits < 32))
      return std::nullopt;
  }
  contests.resize(2);

  // Which zero a maximum gives is not followed, and matters only to the value.
  Type type = extreme.term.getType();
  auto isExtremeOp = [&](Value source) {
    return source.getDefiningOp() && takesExtreme(source.getDefiningOp()) &&
           !findAccumulatorsOf(op, source).empty();
  };
  if (!type.isSignlessIntOrFloat() ||
      (!isPosition &&
       llvm::any_of(findSources(getUpdate(op, result), op), isExtremeOp)))
    return std::nullopt;

  Referee referee(op, contests.front(), contests.back());
  Outcome larger = referee.decide(1, 2), smaller = referee.decide(2, 1),
          tie = referee.decide(1, 1);
  bool isLargest = larger.value;
  if (smaller.value == isLargest || larger.position != isLargest ||
      smaller.position == isLargest)
    return std::nullopt;
  extreme.prefersLast = isPosition ? tie.position : tie.value;
  if (isa<FloatType>(type)) {
    extreme.kind = isLargest ? Kind::maxnumf : Kind::minnumf;
    auto start = dyn_cast_or_null<FloatAttr>(
        findFiller(op.getDpsInits()[results[isPosition]]));
    if (!judgeNaNs(referee, extreme, isPosition,
                   !start || start.getValue().isNaN()))
      return std::nullopt;
  } else if (referee.values.isUnsigned) {
    extreme.kind = isLargest ? Kind::maxu : Kind::minu;
  } else {
    extreme.kind = isLargest ? Kind::maxs : Kind::mins;
  }
  auto isAmbiguous = [](const Contest &contest) {
    return contest.isSigned && contest.isUnsigned;
  };
  if (referee.hasFailed || isAmbiguous(referee.values) ||
      isAmbiguous(referee.positions) ||
      (!isPosition && referee.valueUsesPositions && referee.choicesDiffer))
    return std::nullopt;
  return extreme;
}
