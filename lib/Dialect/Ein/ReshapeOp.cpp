//===- ReshapeOp.cpp - The rules of ein.reshape ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::ein;

std::optional<Shape> ReshapeOp::inferShape(ShapeContext &context, Adaptor op) {
  std::optional<Shape> target = ein::detail::getEntries(context, op);
  if (!target)
    return std::nullopt;
  ExtentPool &pool = context.getPool();
  const Shape &entries = *target;

  // Any entry whose sign is unknown may be the -1, unless another one is.
  bool hasLiteral = llvm::any_of(entries, [](Extent e) { return e.is(-1); });
  Extent wildcards = context.constant(0);
  Shape isWildcard, given;
  for (Extent entry : entries) {
    context.require(ge(entry, -1), "cannot reshape to ", entries, ": entry ",
                    entry, " is below -1");
    if (hasLiteral && !entry.is(-1))
      context.require(ge(entry, 0), "cannot reshape to ", entries,
                      ": more than one entry is -1");
    isWildcard.push_back(hasLiteral ? context.constant(entry.is(-1))
                                    : lt(entry, 0));
    wildcards = wildcards + isWildcard.back();
    given.push_back(select(isWildcard.back(), 1, entry));
  }
  if (!context.require(le(wildcards, 1), "cannot reshape to ", entries,
                       ": more than one entry is -1"))
    return std::nullopt;

  std::optional<Shape> source = context.getShape(op.getInput());
  if (!source) {
    if (hasLiteral && pool.product(given).is(0))
      return context.fail("cannot reshape to ", entries,
                          ": -1 stands beside a zero extent");
    // The operand's element count is unknown, so the extent of a -1 is unknown
    // too.
    Shape shape;
    for (Extent entry : entries)
      shape.push_back(entry.getConstant() >= 0 ? entry : Extent());
    context.setOpenQuestion("the rank of the operand is unknown");
    return shape;
  }

  Extent count = pool.product(*source), known = pool.product(given);
  Extent infers = ge(wildcards, 1);
  auto require = [&](Extent condition, const auto &...reason) {
    return context.require(condition, "cannot reshape ", *source, " to ",
                           entries, ": ", reason...);
  };
  // A factor of the operand's element count cannot overflow.
  if (count.is(0) || !count.getPolynomial().divide(known.getPolynomial()))
    require(pool.apply(AtomKind::ProductFits, given),
            "the element count is over the limit of int64");
  if (!require(negate(infers) | ne(known, 0), "-1 stands beside a zero extent"))
    return std::nullopt;
  Extent inferred = count / known;
  require(negate(infers) | eq(inferred * known, count), count,
          " elements do not divide by ", known);
  if (!require(infers | eq(known, count), "the element counts ", count, " and ",
               known, " differ"))
    return std::nullopt;

  Shape shape;
  for (auto [axis, entry] : llvm::enumerate(entries)) {
    // If all other entries are positive constants, the element count determines
    // this extent, whether or not its entry is -1.
    Shape others = given;
    others.erase(others.begin() + axis);
    Extent rest = pool.product(others);
    bool isForced = entries.size() > 1 ? rest.getConstant() > 0 : true;
    shape.push_back(isForced && !isWildcard[axis].getConstant()
                        ? count / rest
                        : select(isWildcard[axis], inferred, entry));
  }
  return shape;
}

std::optional<Layout> ReshapeOp::inferLayout(ShapeContext &context,
                                             const Layout &source) {
  return source.reshape(context.getRankedShape(getResult()));
}

std::optional<Shape> ReshapeOp::getNormalEntries(ShapeContext &context) {
  std::optional<Shape> entries = detail::getEntries(context, *this),
                       shape = context.getShape(getResult());
  if (!entries || !shape)
    return entries;
  return detail::preferConstants(*entries, detail::inferLoneExtent(*shape));
}
