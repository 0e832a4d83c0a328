//===- IntegerRules.cpp - The values of integer arith ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "UpstreamRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

static Extent compare(arith::CmpIPredicate predicate, Extent lhs, Extent rhs) {
  switch (predicate) {
  case arith::CmpIPredicate::eq:
    return eq(lhs, rhs);
  case arith::CmpIPredicate::ne:
    return ne(lhs, rhs);
  case arith::CmpIPredicate::slt:
  case arith::CmpIPredicate::ult:
    return lt(lhs, rhs);
  case arith::CmpIPredicate::sle:
  case arith::CmpIPredicate::ule:
    return le(lhs, rhs);
  case arith::CmpIPredicate::sgt:
  case arith::CmpIPredicate::ugt:
    return gt(lhs, rhs);
  case arith::CmpIPredicate::sge:
  case arith::CmpIPredicate::uge:
    return ge(lhs, rhs);
  }
  llvm_unreachable("unknown predicate");
}

/// Returns the symbolic result of an op on `i1` values, or null if it is
/// unknown.
static Extent computeLogic(Operation *op, ArrayRef<Extent> x) {
  return TypeSwitch<Operation *, Extent>(op)
      .Case([&](arith::AndIOp) { return x[0] & x[1]; })
      .Case([&](arith::OrIOp) { return x[0] | x[1]; })
      .Case([&](arith::XOrIOp) {
        return x[1].is(1) ? negate(x[0]) : ne(x[0], x[1]);
      })
      .Case([&](arith::SelectOp) { return select(x[0], x[1], x[2]); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>([&](auto) { return x[0]; })
      .Default(Extent());
}

/// Whether an expression reads integers other than extents and indices. Unlike
/// those, they may be meant to wrap, as in a hash.
static bool readsData(ShapeContext &context, Extent extent) {
  return llvm::any_of(context.getPool().getSymbols(extent), [&](AtomId id) {
    const SymbolOrigin *origin = context.getOrigin(id);
    if (!origin || origin->kind == SymbolOrigin::Dim)
      return !origin;
    Type type = getElementTypeOrSelf(origin->value);
    return !type.isIndex() && !type.isInteger(1);
  });
}

static bool mayWrap(ShapeContext &context, Extent extent) {
  return !extent.getPolynomial().getAtom() && readsData(context, extent);
}

/// Returns the symbolic result of an op on wider integers, or null if it is
/// unknown.
static Extent computeArithmetic(ShapeContext &context, Operation *op,
                                ArrayRef<Extent> x) {
  ExtentPool &pool = context.getPool();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  // Sums and products stay right if the integers wrap around, but comparisons
  // and quotients do not.
  if (!from.isIndex() &&
      !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::SelectOp,
           CastOpInterface>(op) &&
      llvm::any_of(x, [&](Extent e) { return mayWrap(context, e); }))
    return {};
  // Unsigned and rounding variants agree with the plain ops on natural numbers.
  bool natural =
      llvm::all_of(x, [&](Extent e) { return pool.getRange(e).lower >= 0; });
  auto ifNatural = [&](Extent result) { return natural ? result : Extent(); };
  Extent result =
      TypeSwitch<Operation *, Extent>(op)
          .Case([&](arith::AddIOp) { return x[0] + x[1]; })
          .Case([&](arith::SubIOp) { return x[0] - x[1]; })
          .Case([&](arith::MulIOp) { return x[0] * x[1]; })
          .Case([&](arith::DivSIOp) { return x[0] / x[1]; })
          .Case([&](arith::RemSIOp) { return x[0] - x[0] / x[1] * x[1]; })
          .Case([&](arith::MinSIOp) { return minOf(x[0], x[1]); })
          .Case([&](arith::MaxSIOp) { return maxOf(x[0], x[1]); })
          .Case<arith::DivUIOp, arith::FloorDivSIOp>(
              [&](auto) { return ifNatural(x[0] / x[1]); })
          .Case<arith::CeilDivUIOp, arith::CeilDivSIOp>(
              [&](auto) { return ifNatural(ceilDiv(x[0], x[1])); })
          .Case([&](arith::RemUIOp) {
            return ifNatural(x[0] - x[0] / x[1] * x[1]);
          })
          .Case([&](arith::MinUIOp) { return ifNatural(minOf(x[0], x[1])); })
          .Case([&](arith::MaxUIOp) { return ifNatural(maxOf(x[0], x[1])); })
          .Case([&](arith::SelectOp) { return select(x[0], x[1], x[2]); })
          .Case([&](arith::CmpIOp cmp) {
            Extent holds = compare(cmp.getPredicate(), x[0], x[1]);
            bool isUnsigned = cmp.getPredicate() >= arith::CmpIPredicate::ult;
            return isUnsigned ? ifNatural(holds) : holds;
          })
          .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>([&](auto) {
            // If a program truncates an extent to 32 bits, assume that it fits.
            bool narrows = to.isInteger(32) && !from.isInteger(32);
            if (to.isInteger(1) || (narrows && readsData(context, x[0])))
              return Extent();
            return narrows && !x[0].getConstant() ? ifNatural(x[0]) : x[0];
          })
          .Case<arith::IndexCastUIOp, arith::ExtUIOp>([&](auto) {
            bool narrows = to.isInteger(32) && readsData(context, x[0]);
            return to.isInteger(1) || narrows ? Extent() : ifNatural(x[0]);
          })
          .Default(Extent());
  bool wraps = result && to.isInteger(32) &&
               (!llvm::isInt<32>(result.getConstant().value_or(0)) ||
                mayWrap(context, result));
  return wraps ? Extent() : result;
}

/// Requires that a division of scalars does not trap.
static bool requireQuotient(Operation *op, ShapeContext &context) {
  Type type = op->getResult(0).getType();
  if (!type.isIntOrIndex() || !isIntegerDivision(op))
    return true;
  APInt known;
  Extent divisor = matchPattern(op->getOperand(1), m_ConstantInt(&known))
                       ? context.constant(known.trySExtValue().value_or(1))
                       : context.getScalar(op->getOperand(1));
  if (!context.require(ne(divisor, 0), "division by zero"))
    return false;
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (!isSignedDivision(op) || bits > 64 ||
      !context.getPool().getRange(divisor).contains(-1))
    return true;
  Extent dividend = context.getScalar(op->getOperand(0));
  return context.require(ne(divisor, -1) | ge(dividend, -llvm::maxIntN(bits)),
                         "dividing ", dividend, " by -1 overflows");
}

void ein::computeIntegers(Operation *op, ShapeContext &context) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !getElementTypeOrSelf(op->getResult(0)).isIntOrIndex() ||
      !requireQuotient(op, context))
    return;

  SmallVector<Shape> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> elements = context.getElements(operand);
    if (!elements || elements->empty())
      return;
    operands.push_back(std::move(*elements));
  }
  bool isLogic = getElementTypeOrSelf(op->getOperands().back()).isInteger(1);
  Shape results;
  for (size_t i = 0; i < operands.back().size(); ++i) {
    Shape x;
    for (const Shape &operand : operands)
      x.push_back(operand[std::min(i, operand.size() - 1)]);
    results.push_back(isLogic ? computeLogic(op, x)
                              : computeArithmetic(context, op, x));
  }
  context.setElements(op->getResult(0), results);
}
