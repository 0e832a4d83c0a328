//===- ExtentBuilder.cpp - From symbolic extents to IR --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using arith::CmpIPredicate;

Value ein::castTensor(OpBuilder &builder, Location loc, Value value,
                      Type type) {
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, loc, type, value);
}

static Value toIndex(OpBuilder &builder, Location loc, Value value) {
  Type index = builder.getIndexType();
  if (value.getType().isInteger(1))
    return arith::IndexCastUIOp::create(builder, loc, index, value);
  if (value.getType() != index)
    return arith::IndexCastOp::create(builder, loc, index, value);
  return value;
}

Value ExtentBuilder::getConstant(int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

static Value buildSymbol(OpBuilder &builder, Location loc,
                         const SymbolOrigin &origin) {
  Value value = origin.value;
  if (origin.kind == SymbolOrigin::Element) {
    SmallVector<Value> position;
    if (cast<TensorType>(value.getType()).getRank() == 1)
      position.push_back(
          arith::ConstantIndexOp::create(builder, loc, origin.index));
    value = tensor::ExtractOp::create(builder, loc, value, position);
  } else if (origin.kind == SymbolOrigin::Dim) {
    if (isa<TensorType>(value.getType()))
      return tensor::DimOp::create(builder, loc, value, origin.index);
    return memref::DimOp::create(builder, loc, value, origin.index);
  }
  return toIndex(builder, loc, value);
}

ExtentBuilder::ExtentBuilder(ShapeContext &context, OpBuilder &builder,
                             Location loc)
    : builder(builder), loc(loc) {
  source = [&context, &builder, loc](AtomId id) {
    const SymbolOrigin *origin = context.getOrigin(id);
    return origin ? buildSymbol(builder, loc, *origin) : Value();
  };
}

Value ExtentBuilder::buildDivision(Extent dividend, Extent divisor) {
  Value top = getIndex(dividend), bottom = getIndex(divisor);
  if (divisor.getConstant() > 0)
    return arith::DivSIOp::create(builder, loc, top, bottom);
  // Dividing by 0 traps, and so may dividing by -1. For those divisors, the
  // product is used instead: it is 0, or the negated dividend.
  Value one = getConstant(1);
  Value traps = arith::CmpIOp::create(
      builder, loc, CmpIPredicate::ule,
      arith::AddIOp::create(builder, loc, bottom, one), one);
  Value quotient = arith::DivSIOp::create(
      builder, loc, top,
      arith::SelectOp::create(builder, loc, traps, one, bottom));
  return arith::SelectOp::create(
      builder, loc, traps, arith::MulIOp::create(builder, loc, top, bottom),
      quotient);
}

Value ExtentBuilder::buildComparison(const Atom &atom, bool negated) {
  // `n - 4 >= 0` is built as `n >= 4`, which cannot overflow.
  SmallVector<Summand> left, right;
  for (Summand term : atom.operands[0].getPolynomial().getTerms()) {
    // The constant is the last term. It goes to the left side if that is still
    // empty.
    if ((term.factors.empty() ? left.empty() : term.coefficient > 0) ||
        term.coefficient == INT64_MIN)
      left.push_back(std::move(term));
    else
      right.push_back({-term.coefficient, term.factors});
  }
  CmpIPredicate predicate =
      atom.kind == AtomKind::IsZero ? CmpIPredicate::eq : CmpIPredicate::sge;
  const ExtentPool &pool = atom.operands[0].getPool();
  Value lhs = buildSum(pool, left), rhs = buildSum(pool, right);
  return arith::CmpIOp::create(
      builder, loc, negated ? arith::invertPredicate(predicate) : predicate,
      lhs, rhs);
}

Value ExtentBuilder::buildProductFits(ArrayRef<Extent> factors) {
  Type i64 = builder.getI64Type();
  Value one = arith::ConstantIntOp::create(builder, loc, i64, 1);
  Value zero = arith::ConstantIntOp::create(builder, loc, i64, 0);
  // Each multiplication gives two words. It has overflowed if any bit of the
  // high word is set, or the sign bit of the low one.
  Value product = one, excess = zero;
  for (Extent extent : factors) {
    Value factor =
        arith::IndexCastOp::create(builder, loc, i64, getIndex(extent));
    auto halves = arith::MulUIExtendedOp::create(
        builder, loc, product,
        arith::MaxSIOp::create(builder, loc, factor, one));
    product = halves.getLow();
    excess = arith::OrIOp::create(builder, loc, excess, halves.getHigh());
    excess = arith::OrIOp::create(
        builder, loc, excess,
        arith::MinSIOp::create(builder, loc, product, zero));
  }
  return arith::CmpIOp::create(builder, loc, CmpIPredicate::eq, excess, zero);
}

Value ExtentBuilder::buildAtom(const Atom &atom) {
  ArrayRef<Extent> x = atom.operands;
  auto binary = [&](auto opTag, auto get) {
    Value result = (this->*get)(x.front());
    for (Extent operand : x.drop_front())
      result =
          decltype(opTag)::create(builder, loc, result, (this->*get)(operand));
    return result;
  };
  switch (atom.kind) {
  case AtomKind::Symbol:
    break;
  case AtomKind::Add:
    return binary(arith::AddIOp(), &ExtentBuilder::getIndex);
  case AtomKind::Mul:
    return binary(arith::MulIOp(), &ExtentBuilder::getIndex);
  case AtomKind::Min:
    return binary(arith::MinSIOp(), &ExtentBuilder::getIndex);
  case AtomKind::Max:
    return binary(arith::MaxSIOp(), &ExtentBuilder::getIndex);
  case AtomKind::And:
    return binary(arith::AndIOp(), &ExtentBuilder::getCondition);
  case AtomKind::Or:
    return binary(arith::OrIOp(), &ExtentBuilder::getCondition);
  case AtomKind::Div:
    return buildDivision(x[0], x[1]);
  case AtomKind::Select: {
    Value condition = getCondition(x[0]), ifTrue = getIndex(x[1]);
    return arith::SelectOp::create(builder, loc, condition, ifTrue,
                                   getIndex(x[2]));
  }
  case AtomKind::Broadcast: {
    Value result = getIndex(x.front());
    for (Extent operand : x.drop_front()) {
      Value isOne = arith::CmpIOp::create(builder, loc, CmpIPredicate::eq,
                                          result, getConstant(1));
      result = arith::SelectOp::create(builder, loc, isOne, getIndex(operand),
                                       result);
    }
    return result;
  }
  case AtomKind::IsZero:
  case AtomKind::NonNegative:
    return buildComparison(atom, /*negated=*/false);
  case AtomKind::ProductFits:
    return buildProductFits(x);
  }
  llvm_unreachable("a symbol has no value");
}

Value ExtentBuilder::getAtom(const ExtentPool &pool, AtomId id) {
  Value value = atoms.lookup(id);
  if (!value)
    value = source(id);
  if (!value)
    value = buildAtom(pool.getAtom(id));
  return atoms[id] = value;
}

Value ExtentBuilder::buildSum(const ExtentPool &pool, ArrayRef<Summand> terms) {
  Value sum;
  for (const Summand &term : terms) {
    Value product;
    auto multiply = [&](Value factor) {
      product = product ? arith::MulIOp::create(builder, loc, product, factor)
                        : factor;
    };
    for (AtomId id : llvm::reverse(term.factors))
      multiply(toIndex(builder, loc, getAtom(pool, id)));
    if (!product || term.coefficient != 1)
      multiply(getConstant(term.coefficient));
    sum = sum ? arith::AddIOp::create(builder, loc, sum, product) : product;
  }
  return sum ? sum : getConstant(0);
}

Value ExtentBuilder::getIndex(Extent extent) {
  return buildSum(extent.getPool(), extent.getPolynomial().getTerms());
}

SmallVector<Value> ExtentBuilder::getIndices(ArrayRef<Extent> extents) {
  return llvm::map_to_vector(extents,
                             [&](Extent extent) { return getIndex(extent); });
}

Value ExtentBuilder::getCondition(Extent condition) {
  ExtentPool &pool = condition.getPool();
  std::optional<AtomId> id = condition.getPolynomial().getAtom();
  if (id && pool.getAtom(*id).isCondition())
    return getAtom(pool, *id);
  if ((id = negate(condition).getPolynomial().getAtom())) {
    const Atom &atom = pool.getAtom(*id);
    if (atom.kind == AtomKind::IsZero || atom.kind == AtomKind::NonNegative)
      return buildComparison(atom, /*negated=*/true);
  }
  Value value = getIndex(condition);
  return builder.createOrFold<arith::CmpIOp>(loc, CmpIPredicate::ne, value,
                                             getConstant(0));
}

OpFoldResult ExtentBuilder::getMixed(Extent extent) {
  if (std::optional<int64_t> value = extent.getConstant())
    return builder.getIndexAttr(*value);
  return getIndex(extent);
}

SmallVector<OpFoldResult> ExtentBuilder::getMixed(ArrayRef<Extent> extents) {
  SmallVector<OpFoldResult> values;
  for (Extent extent : extents)
    values.push_back(getMixed(extent));
  return values;
}

Value ein::buildZero(OpBuilder &builder, Location loc, Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    Attribute zero = builder.getZeroAttr(complexType.getElementType());
    return complex::ConstantOp::create(builder, loc, type,
                                       builder.getArrayAttr({zero, zero}));
  }
  return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
}
