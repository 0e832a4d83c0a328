//===- FactorProducts.cpp - One product for terms that share a factor -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `2 * (x @ a) - x @ b` becomes `x @ (2 * a - b)`. In floats, that sum of the
// *cofactors* may overflow although neither product does. So the program first
// tests it. If it is not finite, the cofactors shrink by a power of 2, and the
// product grows by the same.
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
/// An op that multiplies a tensor by a number, or negates it.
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
  /// The magnitude of the multiple, for floats.
  double gain = 1;
};

/// A term's factor that the other terms do not share.
struct Cofactor {
  const ScaledProduct *product;
  GroupedTensor tensor;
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
  SplitTensor buildMultiple(const SplitTensor &tensor, const SplitTensor &real);
  SplitTensor buildOneIfFinite(const SplitTensor &probe, double otherwise);
  Value buildScaled(const Cofactor &cofactor, const Labels &labels,
                    const SplitTensor &shrink);
  SplitTensor buildTotal(ArrayRef<Cofactor> cofactors,
                         const SplitTensor &shrink = {});
  SplitTensor buildProduct(ArrayRef<Cofactor> cofactors, unsigned shared);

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
  if (isa<arith::NegFOp, complex::NegOp>(operation->scalar))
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

/// Returns the magnitude of a number that may scale a factor in place of its
/// product, or 1 for integers, which wrap. A float must be whole, since any
/// other would round away digits of a subnormal factor.
static std::optional<double> getGain(const GroupedTensor &scale) {
  // The coefficients of formulas are no larger. Shrinking the cofactors by this
  // takes 6 of the 254 binary orders of magnitude that `f32` has.
  constexpr double kMaxScale = 64;
  if (isa<IntegerType>(getElementTypeOrSelf(scale.tensor)))
    return 1;
  APFloat number(0.0);
  if (!matchPattern(scale.tensor, m_ConstantFloat(&number)))
    return std::nullopt;
  double magnitude = std::abs(number.convertToDouble());
  if (!number.isInteger() || magnitude == 0 || magnitude > kMaxScale)
    return std::nullopt;
  return magnitude;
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
        !llvm::is_contained(linear, scaled))
      return std::nullopt;
    if (product.factors.size() == 2) {
      std::optional<double> gain = getGain(product.factors[1 - scaled]);
      if (!gain)
        return std::nullopt;
      product.gain *= *gain;
    }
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
  // Adding two elements and testing their sum takes about as long as this many
  // of a product's multiply-adds, and the launches as long as that many.
  constexpr double kAdditionCost = 32, kLaunchCost = 8192;
  return space.estimate(space.getLabels(product.factors)) >=
         kLaunchCost + kAdditionCost * space.estimate(space.getLabels(
                                           product.factors[1 - shared]));
}

/// Multiplies by a real tensor that has some of the same labels. As a complex
/// factor, that would make NaN of an infinite part.
SplitTensor ProductFactorer::buildMultiple(const SplitTensor &tensor,
                                           const SplitTensor &real) {
  ImplicitLocOpBuilder &b = space.builder;
  Type element = getElementTypeOrSelf(tensor.tensor);
  auto multiply = [&](ValueRange pair) -> Value {
    auto scale = [&](Value part) -> Value {
      return arith::MulFOp::create(b, part, pair[1]);
    };
    if (isa<FloatType>(element))
      return scale(pair[0]);
    Value re = scale(complex::ReOp::create(b, pair[0])),
          im = scale(complex::ImOp::create(b, pair[0]));
    return complex::CreateOp::create(b, element, re, im);
  };
  Value spread = space.buildView(real, tensor.labels);
  return {space.buildMap({tensor.tensor, spread},
                         context.getRankedShape(tensor.tensor), element,
                         multiply),
          tensor.labels};
}

Value ProductFactorer::buildScaled(const Cofactor &cofactor,
                                   const Labels &labels,
                                   const SplitTensor &shrink) {
  SplitTensor result = space.buildSplit(cofactor.tensor);
  if (shrink.tensor)
    result = buildMultiple(result, shrink);
  for (const TermScaling &scaling : llvm::reverse(cofactor.product->scalings)) {
    SmallVector<SplitTensor> operands;
    for (auto [index, operand] : llvm::enumerate(scaling.operands))
      operands.push_back(index == scaling.scaled ? result
                                                 : space.buildSplit(operand));
    result = space.buildLike(scaling.op, operands, labels);
  }
  return space.buildView(result, labels);
}

/// Adds up the cofactors, each times `shrink` unless that is null. The first
/// one counts as positive.
SplitTensor ProductFactorer::buildTotal(ArrayRef<Cofactor> cofactors,
                                        const SplitTensor &shrink) {
  const Cofactor &first = cofactors.front();
  Labels labels = space.getLabels(first.tensor);
  Value total = buildScaled(first, labels, shrink);
  for (const Cofactor &other : cofactors.drop_front())
    total =
        space.buildSum(total, buildScaled(other, labels, shrink),
                       other.product->isNegative != first.product->isNegative);
  return {total, labels};
}

/// Builds a real tensor that is 1 wherever `probe` is finite.
SplitTensor ProductFactorer::buildOneIfFinite(const SplitTensor &probe,
                                              double otherwise) {
  ImplicitLocOpBuilder &b = space.builder;
  Type part = getElementTypeOrSelf(probe.tensor);
  if (auto complex = dyn_cast<ComplexType>(part))
    part = complex.getElementType();
  auto choose = [&](ValueRange scalars) -> Value {
    Value real = scalars.front();
    if (real.getType() != part) {
      Value imaginary = complex::ImOp::create(b, real);
      real =
          arith::AddFOp::create(b, complex::ReOp::create(b, real), imaginary);
    }
    auto constant = [&](double number) -> Value {
      return arith::ConstantOp::create(b, b.getFloatAttr(part, number));
    };
    // Only a finite number leaves a difference from itself that is not NaN.
    Value rest = arith::SubFOp::create(b, real, real),
          isFinite =
              arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, rest, rest),
          one = constant(1);
    return arith::SelectOp::create(b, isFinite, one, constant(otherwise));
  };
  return {space.buildMap(probe.tensor, context.getRankedShape(probe.tensor),
                         part, choose),
          probe.labels};
}

/// Multiplies factor `shared` of the first term by the sum of the cofactors.
SplitTensor ProductFactorer::buildProduct(ArrayRef<Cofactor> cofactors,
                                          unsigned shared) {
  const ScaledProduct &first = *cofactors.front().product;
  auto multiply = [&](const SplitTensor &total) {
    SmallVector<SplitTensor, 2> factors(2, total);
    factors[shared] = space.buildSplit(first.factors[shared]);
    Labels output =
        intersectLabels(space.getLabels(sum), space.getLabels(first.factors));
    return space.buildEinsum(factors, output, Semiring::PlusTimes);
  };
  SplitTensor total = buildTotal(cofactors);
  if (isa<IntegerType>(getElementTypeOrSelf(total.tensor)))
    return multiply(total);

  double gain = 0;
  for (const Cofactor &cofactor : cofactors)
    gain += cofactor.product->gain;
  double headroom = std::exp2(std::ceil(std::log2(gain)));
  // Each column has its own test, since shrinking rounds subnormal numbers.
  Labels columns = intersectLabels(total.labels, space.getLabels(sum));
  SplitTensor probe = space.buildEinsum(total, columns, Semiring::PlusTimes),
              shrink = buildOneIfFinite(probe, 1 / headroom),
              growth = buildOneIfFinite(probe, headroom);
  return buildMultiple(multiply(buildTotal(cofactors, shrink)), growth);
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
    SmallVector<Cofactor, 2> cofactors{
        {&*product, product->factors[1 - shared]}};
    SmallVector<size_t> places{first};
    for (const auto &[place, other] : candidates) {
      if (auto cofactor = findCofactor(*product, shared, other)) {
        cofactors.push_back({&other, *cofactor});
        places.push_back(place);
      }
    }
    if (cofactors.size() == 1 || !isWorthSaving(*product, shared) ||
        !space.canBuild(space.getLabels(product->operands)))
      continue;
    Value joined = space.buildJoined(buildProduct(cofactors, shared), sum);
    for (size_t place : places)
      terms[place].tensor = {};
    // Added last, the product cannot get lost among terms that cancel. What it
    // cancels itself has no more digits than its own rounding leaves.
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
