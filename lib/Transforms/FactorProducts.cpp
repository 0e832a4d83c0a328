//===- FactorProducts.cpp - One product for terms that share a factor -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CombineSums.h"
#include "Dialect/Ein/Scalars.h"
#include "MergeEinsums.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// An op that multiplies or divides a tensor by a number, or negates it.
struct TermScaling {
  Operation *op;
  SmallVector<GroupedTensor> operands;
  /// Which operand is the tensor. Any other is the number.
  unsigned scaled;
};

/// A term that is a multiple of an einsum of two factors.
struct ScaledProduct {
  SmallVector<TermScaling, 1> scalings;
  /// The einsum's operands, and their sources.
  SmallVector<GroupedTensor> operands, factors;
  bool isNegative;
};

/// Factors the terms of one sum, all of which have the same labels.
class ProductFactorer {
public:
  ProductFactorer(ShapeContext &context, Operation *root)
      : context(context), space(context, root),
        sum(space.addTensor(root->getResult(0))) {}

  /// Replaces a term, and each later one that shares a factor with it, by one.
  bool factorTerm(SignedTerms &terms, size_t first);

private:
  std::optional<ScaledProduct> match(const SignedTerm &term);
  std::optional<GroupedTensor> findCofactor(const ScaledProduct &product,
                                            unsigned shared,
                                            const ScaledProduct &other);
  bool isWorthSaving(const ScaledProduct &product, unsigned shared) const;
  Value buildScaled(const ScaledProduct &product, const GroupedTensor &cofactor,
                    const Labels &labels);

  ShapeContext &context;
  LabelSpace space;
  GroupedTensor sum;
};
} // namespace

/// The numbers of the operands in which an elementwise op is linear.
static SmallVector<unsigned, 2> getLinearOperands(Operation *op) {
  auto operation = ScalarOperation::get(op);
  if (!operation || (operation->inputs.size() == 2 &&
                     operation->inputs[0] == operation->inputs[1]))
    return {};
  if (isa<arith::NegFOp, arith::DivFOp, complex::NegOp, complex::DivOp>(
          operation->scalar))
    return {operation->inputs[0]};
  return multipliesScalars(operation->scalar) ? operation->inputs
                                              : SmallVector<unsigned, 2>();
}

/// At most this many scalings of one term are looked through.
constexpr size_t kMaxScalings = 3;

static bool leadsToEinsum(Value term, size_t scalings) {
  Operation *op = skipRearrangements(term).getDefiningOp();
  if (isa_and_nonnull<EinsumOp>(op))
    return op->getNumOperands() == 2;
  return scalings > 0 &&
         llvm::any_of(getLinearOperands(op), [&](unsigned operand) {
           return leadsToEinsum(op->getOperand(operand), scalings - 1);
         });
}

bool ein::mayBeScaledProduct(Value term) {
  // A sum of halves would be rounded before the product.
  Type element = getElementTypeOrSelf(term);
  return getAccumulatorType(element) == element &&
         leadsToEinsum(term, kMaxScalings);
}

/// Whether a tensor is converted from a narrower type. A product multiplies
/// such factors faster than it would their sum.
static bool isWidenedFactor(const GroupedTensor &factor) {
  return isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
      factor.tensor.getDefiningOp());
}

/// Whether a number may scale a factor in place of its product. A float that is
/// far from 1 could make the factor overflow or underflow, where the product
/// does not.
static bool isHarmlessScale(const GroupedTensor &scale) {
  // The coefficients of formulas, such as 2 or 1/24, are within this factor of
  // 1. It takes 6 of the 254 binary orders of magnitude that `f32` has.
  constexpr double kMaxScale = 64;
  if (isa<IntegerType>(getElementTypeOrSelf(scale.tensor)))
    return true;
  APFloat number(0.0);
  if (!matchPattern(scale.tensor, m_ConstantFloat(&number)))
    return false;
  double magnitude = std::abs(number.convertToDouble());
  return 1 / kMaxScale <= magnitude && magnitude <= kMaxScale;
}

std::optional<ScaledProduct> ProductFactorer::match(const SignedTerm &term) {
  if (!term.tensor || !mayBeScaledProduct(term.tensor))
    return std::nullopt;
  ScaledProduct product{{}, {}, {}, term.isNegative};
  GroupedTensor view{term.tensor, sum.axes};
  while (product.scalings.size() <= kMaxScalings) {
    GroupedTensor source = space.getSource(view);
    Operation *op = source.tensor.getDefiningOp();
    std::optional<Product> einsum =
        Product::get(dyn_cast_or_null<EinsumOp>(op));
    SmallVector<unsigned, 2> linear = getLinearOperands(op);
    if ((!einsum && linear.empty()) ||
        !isOnlyViewOf(view.tensor, source.tensor))
      return std::nullopt;
    product.operands =
        space.getOperands(source).value_or(SmallVector<GroupedTensor>());
    product.factors =
        llvm::map_to_vector(product.operands, [&](const GroupedTensor &input) {
          return space.getSource(input);
        });
    if (einsum)
      return einsum->semiring == Semiring::PlusTimes &&
                     product.factors.size() == 2 &&
                     llvm::none_of(product.factors, isWidenedFactor)
                 ? std::optional(product)
                 : std::nullopt;
    auto varies = [&](const GroupedTensor &factor) {
      return !space.getLabels(factor).empty();
    };
    unsigned scaled =
        llvm::find_if(product.factors, varies) - product.factors.begin();
    if (llvm::count_if(product.factors, varies) != 1 ||
        !llvm::is_contained(linear, scaled) ||
        (product.factors.size() == 2 &&
         !isHarmlessScale(product.factors[1 - scaled])))
      return std::nullopt;
    product.scalings.push_back({op, product.factors, scaled});
    view = product.operands[scaled];
  }
  return std::nullopt;
}

/// If `other` multiplies factor `shared` of `product` in the same way, returns
/// its second factor, under the labels of `product`.
std::optional<GroupedTensor>
ProductFactorer::findCofactor(const ScaledProduct &product, unsigned shared,
                              const ScaledProduct &other) {
  Labels kept = space.getLabels(sum),
         own = space.getLabels(product.factors[shared]),
         wanted = space.getLabels(product.factors[1 - shared]);
  auto sumsBothFactors = [&](const ScaledProduct &any) {
    Labels summed = subtractLabels(space.getLabels(any.operands), kept);
    return llvm::all_of(any.factors, [&](const GroupedTensor &factor) {
      return subtractLabels(summed, space.getLabels(factor)).empty();
    });
  };
  if (!sumsBothFactors(product) || !sumsBothFactors(other))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    Labels its = space.getLabels(other.factors[side]);
    auto correspond = [&](Label lhs, Label rhs) {
      return lhs == rhs ||
             (!llvm::is_contained(kept, lhs) &&
              !llvm::is_contained(kept, rhs) &&
              context.getPool().provesEqual(space.getExtents({lhs}).front(),
                                            space.getExtents({rhs}).front()));
    };
    if (other.factors[side].tensor != product.factors[shared].tensor ||
        !llvm::equal(own, its, correspond))
      continue;
    GroupedTensor cofactor = other.factors[1 - side];
    for (Labels &axis : cofactor.axes) {
      axis = space.getParts(axis);
      for (Label &label : axis)
        if (auto found = llvm::find(its, label); found != its.end())
          label = own[found - its.begin()];
    }
    Labels labels = space.getLabels(cofactor);
    if (std::is_permutation(labels.begin(), labels.end(), wanted.begin(),
                            wanted.end()))
      return cofactor;
  }
  return std::nullopt;
}

/// Whether a product takes clearly longer than adding its unshared factor.
bool ProductFactorer::isWorthSaving(const ScaledProduct &product,
                                    unsigned shared) const {
  // An elementwise addition takes about as long as this many of a product's
  // multiply-adds, and a launch as long as that many.
  constexpr double kAdditionCost = 16, kLaunchCost = 4096;
  return space.estimate(space.getLabels(product.factors)) >=
         kLaunchCost + kAdditionCost * space.estimate(space.getLabels(
                                           product.factors[1 - shared]));
}

Value ProductFactorer::buildScaled(const ScaledProduct &product,
                                   const GroupedTensor &cofactor,
                                   const Labels &labels) {
  SplitTensor result = space.buildSplit(cofactor);
  for (const TermScaling &scaling : llvm::reverse(product.scalings)) {
    SmallVector<SplitTensor> operands;
    for (auto [index, operand] : llvm::enumerate(scaling.operands))
      operands.push_back(index == scaling.scaled ? result
                                                 : space.buildSplit(operand));
    result = space.buildLike(scaling.op, operands, labels);
  }
  return space.buildView(result, labels);
}

bool ProductFactorer::factorTerm(SignedTerms &terms, size_t first) {
  std::optional<ScaledProduct> product = match(terms[first]);
  if (!product)
    return false;
  SmallVector<std::pair<size_t, ScaledProduct>, 0> candidates;
  for (size_t index = first + 1; index < terms.size(); ++index)
    if (std::optional<ScaledProduct> other = match(terms[index]))
      candidates.emplace_back(index, std::move(*other));
  for (unsigned shared : {0, 1}) {
    SmallVector<std::pair<size_t, GroupedTensor>> cofactors;
    for (auto [index, candidate] : llvm::enumerate(candidates))
      if (auto cofactor = findCofactor(*product, shared, candidate.second))
        cofactors.emplace_back(index, *cofactor);
    if (cofactors.empty() || !isWorthSaving(*product, shared) ||
        !space.canBuild(space.getLabels(product->operands)))
      continue;
    const GroupedTensor &own = product->factors[1 - shared];
    Labels labels = space.getLabels(own);
    Value total = buildScaled(*product, own, labels);
    for (const auto &[index, cofactor] : cofactors) {
      const auto &[place, other] = candidates[index];
      total = space.buildSum(total, buildScaled(other, cofactor, labels),
                             other.isNegative != product->isNegative);
      terms[place].tensor = {};
    }
    SmallVector<SplitTensor, 2> factors(2, {total, labels});
    factors[shared] = space.buildSplit(product->factors[shared]);
    Labels output = intersectLabels(space.getLabels(sum),
                                    space.getLabels(product->factors));
    Value joined = space.buildJoined(
        space.buildEinsum(factors, output, Semiring::PlusTimes), sum);
    // Added last, the product cannot get lost among terms that cancel. What it
    // cancels itself has no more digits than its own rounding leaves.
    terms[first].tensor = {};
    for (SignedTerm &term : terms)
      ++term.depth;
    terms.push_back({joined, product->isNegative, /*depth=*/1});
    return true;
  }
  return false;
}

bool ein::factorProducts(SignedTerms &terms, ShapeContext &context,
                         Operation *root) {
  // All pairs of terms are compared, which for this many takes milliseconds.
  constexpr size_t kMaxTerms = 128;
  if (terms.size() > kMaxTerms)
    return false;
  bool hasChanged = false;
  for (size_t first : llvm::seq(terms.size()))
    hasChanged |= ProductFactorer(context, root).factorTerm(terms, first);
  return hasChanged;
}
