//===- FoldEinsums.cpp - Folds views into einsums -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Rewrites.h"
#include "OpSupport.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ein;

static void setOperand(PatternRewriter &rewriter, EinsumOp op, unsigned index,
                       Value operand, const Equation &equation) {
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(index, operand);
    op.setEquation(equation.str());
  });
}

static LogicalResult foldTransposedOperand(EinsumOp op,
                                           PatternRewriter &rewriter) {
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    auto transpose = input.getDefiningOp<TransposeOp>();
    std::optional<Equation> equation =
        transpose ? op.parseEquation() : std::nullopt;
    if (!equation)
      continue;
    Labels &labels = equation->inputs[index];
    labels = ArrayRef<Label>(applyPermutation<Label>(
        labels, invertPermutationVector(transpose.getPermutation())));
    setOperand(rewriter, op, index, transpose.getInput(), *equation);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "no ranked operand is a transpose");
}

/// Whether the einsum would itself stretch `source` to operand `index`: another
/// operand must supply each extent that the broadcast makes up.
static bool stretchesAlike(ShapeContext &context, EinsumOp op,
                           const Equation &equation, unsigned index,
                           Value source) {
  ExtentPool &pool = context.getPool();
  auto isSupplied = [&](Label label, Extent extent) {
    for (auto [other, labels, input] :
         llvm::enumerate(equation.inputs, op.getInputs()))
      for (auto [otherLabel, otherExtent] :
           llvm::zip(labels, context.getRankedShape(input)))
        if (other != index && otherLabel == label &&
            pool.provesEqual(otherExtent, extent))
          return true;
    return false;
  };
  const Labels &labels = equation.inputs[index];
  Shape from = context.getRankedShape(source);
  Shape to = context.getRankedShape(op.getInputs()[index]);
  size_t added = to.size() - from.size();
  for (auto [axis, label, extent] : llvm::enumerate(labels, to))
    if ((axis < added || !pool.provesEqual(from[axis - added], extent)) &&
        (llvm::count(labels, label) > 1 || !isSupplied(label, extent)))
      return false;
  return true;
}

static LogicalResult foldBroadcastOperand(EinsumOp op,
                                          PatternRewriter &rewriter) {
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    auto broadcast = input.getDefiningOp<BroadcastOp>();
    std::optional<Equation> equation =
        broadcast ? op.parseEquation() : std::nullopt;
    if (!equation)
      continue;
    ShapeContext context;
    TypedValue<TensorType> source = broadcast.getInput();
    if (!source.getType().hasRank() ||
        failed(context.evaluateWithProducers(op)) ||
        !stretchesAlike(context, op, *equation, index, source))
      continue;
    Labels &labels = equation->inputs[index];
    labels.erase(labels.begin(), labels.end() - source.getType().getRank());
    setOperand(rewriter, op, index, source, *equation);
    return success();
  }
  return rewriter.notifyMatchFailure(
      op, "no operand is a broadcast that the einsum would do itself");
}

static LogicalResult foldTransposedResult(TransposeOp op,
                                          PatternRewriter &rewriter) {
  auto einsum = op.getInput().getDefiningOp<EinsumOp>();
  std::optional<Equation> equation =
      einsum && einsum->hasOneUse() ? einsum.parseEquation() : std::nullopt;
  if (!equation || equation->output.size() != op.getAxes().size())
    return rewriter.notifyMatchFailure(
        op, "the operand is no ranked einsum with one use");
  equation->output = ArrayRef<Label>(
      applyPermutation<Label>(equation->output, op.getPermutation()));
  rewriter.setInsertionPoint(einsum);
  auto folded = rewriter.replaceOpWithNewOp<EinsumOp>(
      op, op.getType(), equation->str(), einsum.getInputs(),
      einsum.getPathAttr(), einsum.getSemiring());
  folded->setDiscardableAttrs(einsum->getDiscardableAttrDictionary());
  return success();
}

/// An einsum that only permutes is a view.
static LogicalResult foldPermutation(EinsumOp op, PatternRewriter &rewriter) {
  std::optional<Equation> equation =
      op.getInputs().size() == 1 ? op.parseEquation() : std::nullopt;
  if (!equation || equation->inputs[0].size() != equation->output.size())
    return rewriter.notifyMatchFailure(op, "the einsum does more than permute");
  const Labels &input = equation->inputs[0];
  SmallVector<int64_t> axes;
  for (Label label : equation->output)
    axes.push_back(llvm::find(input, label) - input.begin());
  rewriter.replaceOpWithNewOp<TransposeOp>(op, op.getType(), op.getInputs()[0],
                                           axes);
  return success();
}

/// The labels of an einsum's result and then of its operands in some order,
/// numbered as they first appear. Einsums of the same operands are equal if
/// these normal forms are.
static Labels getNormalForm(const Equation &equation, ArrayRef<size_t> order) {
  DenseMap<Label, Label> numbers;
  Labels form;
  auto append = [&](const Labels &term) {
    for (Label label : term)
      form.push_back(numbers.try_emplace(label, numbers.size()).first->second);
  };
  append(equation.output);
  for (size_t operand : order)
    append(equation.inputs[operand]);
  return form;
}

/// Whether two einsums differ only in how their equations are written, or in
/// the order of two operands.
static bool areEqual(EinsumOp lhs, EinsumOp rhs) {
  bool isInOrder = lhs.getInputs() == rhs.getInputs();
  bool isSwapped = lhs.getInputs().size() == 2 &&
                   llvm::equal(lhs.getInputs(), llvm::reverse(rhs.getInputs()));
  if ((!isInOrder && !isSwapped) || lhs.getType() != rhs.getType() ||
      lhs.getSemiring() != rhs.getSemiring() ||
      lhs.getPath() != rhs.getPath() ||
      lhs->getDiscardableAttrDictionary() !=
          rhs->getDiscardableAttrDictionary())
    return false;
  std::optional<Equation> left = lhs.parseEquation(),
                          right = rhs.parseEquation();
  if (!left || !right)
    return false;
  auto order = llvm::to_vector(llvm::seq(left->inputs.size()));
  Labels form = getNormalForm(*left, order);
  return (isInOrder && form == getNormalForm(*right, order)) ||
         (isSwapped && form == getNormalForm(*right, {1, 0}));
}

/// Replaces an einsum by an equal one that runs before it. Rewriting each
/// equation in normal form would let CSE do that, but would lose the letters
/// that the user chose.
static LogicalResult reuseEqualEinsum(EinsumOp op, PatternRewriter &rewriter) {
  // The search stays linear if it looks at no more than this many users.
  constexpr unsigned kMaxUsers = 256;
  auto rare = llvm::find_if(op.getInputs(), [](Value input) {
    return !input.hasNUsesOrMore(kMaxUsers);
  });
  if (rare == op.getInputs().end())
    return rewriter.notifyMatchFailure(op, "each operand has too many users");
  for (Operation *user : (*rare).getUsers()) {
    auto other = dyn_cast<EinsumOp>(user);
    if (!other || other == op || !areEqual(op, other))
      continue;
    if (Operation *place = other->getBlock()->findAncestorOpInBlock(*op);
        place && other->isBeforeInBlock(place)) {
      rewriter.replaceOp(op, other);
      return success();
    }
  }
  return rewriter.notifyMatchFailure(op, "no equal einsum runs before it");
}

void ein::detail::populateEinsumFolds(RewritePatternSet &patterns) {
  patterns.add(foldTransposedOperand)
      .add(foldBroadcastOperand)
      .add(foldTransposedResult)
      .add(foldPermutation)
      .add(reuseEqualEinsum);
}
