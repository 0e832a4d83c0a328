//===- RaiseSemirings.cpp - Products in other semirings as einsums --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RaiseSemirings.h"
#include "Dialect/Ein/Scalars.h"
#include "StepBuilder.h"
#include "Transforms/Utils.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

/// Labels are letters from this one on. An op with more loops is left alone.
constexpr Label kFirstLetter = 'a';
constexpr unsigned kMaxLoops = 26;

namespace {
struct LabeledTensor {
  Value tensor;
  Labels labels;

  bool operator==(const LabeledTensor &other) const {
    return tensor == other.tensor && labels == other.labels;
  }
};
using FactorPair = std::array<LabeledTensor, 2>;

/// A scalar in the body of a `linalg` op, each of whose loops has a label. An
/// element of an elementwise op's result is followed into that op, so it does
/// not matter how a formula is divided among ops.
class TracedScalar {
public:
  TracedScalar(Value value, linalg::LinalgOp op, Labels loops);

  template <typename Op>
  Op as() const {
    return value.getDefiningOp<Op>();
  }
  /// An operand of the op that defines the scalar.
  TracedScalar getOperand(unsigned index) const {
    return {value.getDefiningOp()->getOperand(index), op, loops};
  }
  bool isConstant(double wanted) const {
    FloatAttr constant;
    return matchPattern(value, m_Constant(&constant)) &&
           constant.getValueAsDouble() == wanted;
  }

  Value value;
  linalg::LinalgOp op;
  Labels loops;
  /// The last tensor of which the scalar was found to be an element, if any.
  LabeledTensor source;
};

/// A `linalg` op that adds up one term in a semiring.
struct TracedSum {
  Semiring semiring;
  TracedScalar term;
  bool startsAtZero;
};
} // namespace

/// Returns the op that computes a tensor, if its body is pure and it writes
/// each element once.
static linalg::LinalgOp getPlainProducer(Value tensor) {
  auto op = tensor ? tensor.getDefiningOp<linalg::LinalgOp>() : nullptr;
  if (!op || op->getNumResults() != 1 || !op.hasPureTensorSemantics() ||
      op.getNumLoops() > kMaxLoops ||
      !llvm::all_of(*op.getBlock(), [](Operation &in) { return isPure(&in); }))
    return {};
  AffineMap written = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (written.isFunctionOfDim(loop) != linalg::isParallelIterator(iterator))
      return {};
  return written.isProjectedPermutation() ? op : nullptr;
}

/// Gives the loops of an op the labels of its result, and the summed ones the
/// letters that follow those.
static Labels labelLoops(linalg::LinalgOp op, const Labels &result) {
  AffineMap written = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  auto next = static_cast<Label>(kFirstLetter + result.size());
  Labels loops;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    std::optional<unsigned> axis =
        written.getResultPosition(getAffineDimExpr(loop, op.getContext()));
    loops.push_back(axis ? result[*axis] : next++);
  }
  return loops;
}

static Value getYielded(linalg::LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0);
}

TracedScalar::TracedScalar(Value start, linalg::LinalgOp owner, Labels labels)
    : value(start), op(owner), loops(std::move(labels)) {
  while (auto element = dyn_cast<BlockArgument>(value)) {
    if (element.getOwner() != op.getBlock() ||
        element.getArgNumber() >= op.getNumDpsInputs())
      return;
    OpOperand &input = op->getOpOperand(element.getArgNumber());
    AffineMap map = op.getMatchingIndexingMap(&input);
    if (!isa<RankedTensorType>(input.get().getType()) ||
        !llvm::all_of(map.getResults(), llvm::IsaPred<AffineDimExpr>))
      return;
    source = {input.get(), {}};
    for (unsigned axis : llvm::seq(map.getNumResults()))
      source.labels.push_back(loops[map.getDimPosition(axis)]);
    linalg::LinalgOp producer = getPlainProducer(source.tensor);
    if (!producer || producer.getNumReductionLoops() > 0)
      return;
    op = producer;
    loops = labelLoops(op, source.labels);
    value = getYielded(op);
  }
}

static std::optional<TracedSum> matchSum(const LabeledTensor &result) {
  linalg::LinalgOp op = getPlainProducer(result.tensor);
  if (!op || op.getNumReductionLoops() == 0)
    return std::nullopt;
  Value total = op.getBlock()->getArguments().back();
  Operation *addition = getYielded(op).getDefiningOp();
  std::optional<Semiring> semiring = matchAddition(addition);
  Type type = total.getType();
  // An einsum of `f16` or `bf16` would compute in a wider type than this op.
  if (!semiring || !total.hasOneUse() || *total.user_begin() != addition ||
      !type.isIntOrFloat() || !isEinElement(type) ||
      getAccumulatorType(type) != type)
    return std::nullopt;
  return TracedSum{
      *semiring,
      {addition->getOperand(addition->getOperand(0) == total), op,
       labelLoops(op, result.labels)},
      isFilledWithSemiringZero(op.getDpsInits().front(), type, *semiring)};
}

/// Matches the sum of two tensors' elements, which between them must have each
/// label of the reduction that computes `result`.
static std::optional<FactorPair> matchFactors(const TracedScalar &term,
                                              const LabeledTensor &result) {
  if (!multipliesScalars(term.value.getDefiningOp(), Semiring::MaxPlus))
    return std::nullopt;
  FactorPair factors{term.getOperand(0).source, term.getOperand(1).source};
  llvm::SmallDenseSet<Label> covered;
  for (const LabeledTensor &factor : factors) {
    if (!factor.tensor || factor.labels.size() > kMaxLoops)
      return std::nullopt;
    covered.insert_range(factor.labels);
  }
  auto reduction = result.tensor.getDefiningOp<linalg::LinalgOp>();
  return covered.size() == reduction.getNumLoops() ? std::optional(factors)
                                                   : std::nullopt;
}

/// Whether a tensor has each of the labels once, and no other.
static bool hasLabels(const LabeledTensor &tensor, const Labels &labels) {
  return std::is_permutation(labels.begin(), labels.end(),
                             tensor.labels.begin(), tensor.labels.end());
}

/// Matches `isfinite(m) ? m : 0`, where `m` is the largest sum of two factors
/// and has the labels `output`. Returns the factors.
static std::optional<FactorPair> matchShift(const TracedScalar &shift,
                                            const Labels &output) {
  if (!shift.as<arith::SelectOp>() || !shift.getOperand(2).isConstant(0))
    return std::nullopt;
  TracedScalar test = shift.getOperand(0);
  LabeledTensor largest = shift.getOperand(1).source;
  auto comparison = test.as<arith::CmpFOp>();
  if (!comparison || comparison.getPredicate() != arith::CmpFPredicate::ONE ||
      !test.getOperand(1).isConstant(INFINITY) ||
      !test.getOperand(0).as<math::AbsFOp>() ||
      !(test.getOperand(0).getOperand(0).source == largest) ||
      !hasLabels(largest, output))
    return std::nullopt;
  std::optional<TracedSum> sum = matchSum(largest);
  if (!sum || sum->semiring != Semiring::MaxPlus || !sum->startsAtZero)
    return std::nullopt;
  return matchFactors(sum->term, largest);
}

/// Matches `log(sum(exp(a + b - shift))) + shift`, as both JAX and
/// `--convert-ein-to-linalg` write it. JAX takes the sum's magnitude first.
static std::optional<FactorPair> matchLogSumExp(const TracedScalar &result,
                                                const Labels &output) {
  if (!result.as<arith::AddFOp>())
    return std::nullopt;
  TracedScalar logarithm = result.getOperand(0), shift = result.getOperand(1);
  if (!logarithm.as<math::LogOp>())
    std::swap(logarithm, shift);
  if (!logarithm.as<math::LogOp>())
    return std::nullopt;
  TracedScalar total = logarithm.getOperand(0);
  if (total.as<math::AbsFOp>())
    total = total.getOperand(0);
  std::optional<TracedSum> sum = matchSum(total.source);
  if (!sum || sum->semiring != Semiring::PlusTimes || !sum->startsAtZero ||
      !hasLabels(total.source, output) || !sum->term.as<math::ExpOp>())
    return std::nullopt;
  TracedScalar exponent = sum->term.getOperand(0);
  if (!exponent.as<arith::SubFOp>())
    return std::nullopt;
  std::optional<FactorPair> factors =
      matchFactors(exponent.getOperand(0), total.source);
  return factors == matchShift(shift, output) &&
                 factors == matchShift(exponent.getOperand(1), output)
             ? factors
             : std::nullopt;
}

static LabeledTensor labelResult(linalg::LinalgOp op) {
  Value result = op->getResult(0);
  auto rank = static_cast<Label>(cast<ShapedType>(result.getType()).getRank());
  LabeledTensor labeled{result, {}};
  llvm::append_range(labeled.labels,
                     llvm::seq<Label>(kFirstLetter, kFirstLetter + rank));
  return labeled;
}

static Value buildEinsum(ImplicitLocOpBuilder &builder,
                         const FactorPair &factors, const LabeledTensor &result,
                         Semiring semiring) {
  Equation equation{{factors[0].labels, factors[1].labels}, result.labels};
  // A sum of integers may wrap, and then a maximum does not distribute over it.
  // A path keeps the einsum from being merged with others and ordered anew.
  ArrayAttr path;
  if (getElementTypeOrSelf(result.tensor).isInteger())
    path = builder.getArrayAttr(builder.getDenseI64ArrayAttr({0, 1}));
  return EinsumOp::create(builder, result.tensor.getType(), equation.str(),
                          ValueRange{factors[0].tensor, factors[1].tensor},
                          path, semiring);
}

/// Whether both factors have each summed label. An einsum would reduce a label
/// of one factor before it adds the other, and so never form a term that wraps,
/// or in which opposite infinities meet.
static bool shareSums(const FactorPair &factors, const Labels &output) {
  auto isIn = [&](const LabeledTensor &other) {
    return [&](Label label) {
      return llvm::is_contained(output, label) ||
             llvm::is_contained(other.labels, label);
    };
  };
  return llvm::all_of(factors[0].labels, isIn(factors[1])) &&
         llvm::all_of(factors[1].labels, isIn(factors[0]));
}

static Value raiseLogSumExp(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() > 0)
    return {};
  LabeledTensor result = labelResult(op);
  std::optional<FactorPair> factors = matchLogSumExp(
      {getYielded(op), op, labelLoops(op, result.labels)}, result.labels);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  return factors && shareSums(*factors, result.labels)
             ? buildEinsum(builder, *factors, result, Semiring::Log)
             : Value();
}

static Value raiseExtremum(linalg::LinalgOp op) {
  LabeledTensor result = labelResult(op);
  std::optional<TracedSum> sum = matchSum(result);
  // Terms that something else reads too, as in a softmax, would be added twice.
  if (!sum || sum->semiring == Semiring::PlusTimes ||
      sum->semiring == Semiring::Product ||
      (sum->term.source.tensor && !sum->term.source.tensor.hasOneUse()))
    return {};
  std::optional<FactorPair> factors = matchFactors(sum->term, result);
  if (!factors || !shareSums(*factors, result.labels))
    return {};
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value einsum = buildEinsum(builder, *factors, result, sum->semiring),
        init = op.getDpsInits().front();
  return sum->startsAtZero
             ? einsum
             : buildAddition(builder, einsum, init, init, sum->semiring)
                   ->getResult(0);
}

void ein::raiseSemirings(FunctionOpInterface function) {
  // A log-sum-exp goes first, since it holds a maximum.
  for (auto raise : {raiseLogSumExp, raiseExtremum}) {
    bool hasRaised = false;
    function.walk([&](linalg::LinalgOp op) {
      if (op->getNumResults() != 1 || !getPlainProducer(op->getResult(0)))
        return;
      if (Value raised = raise(op)) {
        op->getResult(0).replaceAllUsesWith(raised);
        hasRaised = true;
      }
    });
    if (hasRaised)
      eraseDeadOps(function);
  }
}
