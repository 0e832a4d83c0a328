//===- ExtentBuilder.h - From symbolic extents to IR ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_EXTENTBUILDER_H
#define EINC_DIALECT_EIN_EXTENTBUILDER_H

#include "Dialect/Ein/ShapeContext.h"

#include "mlir/IR/Builders.h"

namespace mlir::ein {

/// Builds `arith` ops that compute extents at the builder's insertion point,
/// which must not move backwards meanwhile. The ops never trap, so they may run
/// before the checks that give their results a meaning.
class ExtentBuilder {
public:
  /// Gives the value of an atom, or null to have an operation computed. A
  /// condition's value has type `i1`.
  using AtomSource = std::function<Value(AtomId)>;

  ExtentBuilder(AtomSource source, OpBuilder &builder, Location loc)
      : source(std::move(source)), builder(builder), loc(loc) {}
  /// Reads each symbol from its origin in the context.
  ExtentBuilder(ShapeContext &context, OpBuilder &builder, Location loc);

  /// A value of type `index`.
  Value getIndex(Extent extent);
  SmallVector<Value> getIndices(ArrayRef<Extent> extents);
  /// A value of type `i1`.
  Value getCondition(Extent condition);
  OpFoldResult getMixed(Extent extent);
  SmallVector<OpFoldResult> getMixed(ArrayRef<Extent> extents);

private:
  Value getConstant(int64_t value);
  Value buildSum(const ExtentPool &pool, ArrayRef<Summand> terms);
  Value buildDivision(Extent dividend, Extent divisor);
  Value buildComparison(const Atom &atom, bool negated);
  Value buildProductFits(ArrayRef<Extent> factors);
  Value buildAtom(const Atom &atom);
  Value getAtom(const ExtentPool &pool, AtomId id);

  AtomSource source;
  OpBuilder &builder;
  Location loc;
  DenseMap<AtomId, Value> atoms;
};

/// A scalar constant 0 of any element type.
Value buildZero(OpBuilder &builder, Location loc, Type type);

/// The value, cast to the type if it has another.
Value castTensor(OpBuilder &builder, Location loc, Value value, Type type);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_EXTENTBUILDER_H
