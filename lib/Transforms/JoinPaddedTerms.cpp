//===- JoinPaddedTerms.cpp - Sums of tensors that are padded with zeros ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The gradient of a slice is padded with zeros to the shape of the whole, and
// those of all slices are added. Done as written, that takes two passes over
// the whole for each slice.
//
//===----------------------------------------------------------------------===//

#include "CombineSums.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// A term that is zero outside the range from `start` to `end` of one axis.
struct PaddedTerm {
  size_t position, axis;
  int64_t start, end;
  Value source;
};
} // namespace

bool ein::isPaddedWithZeros(Value term) {
  auto op = term.getDefiningOp<tensor::InsertSliceOp>();
  return op && op.hasUnitStride() &&
         op.getSourceType().getRank() == op.getType().getRank() &&
         isFilledWithZero(skipRearrangements(op.getDest()));
}

/// Matches a term that is padded along one axis, by constant amounts.
static std::optional<PaddedTerm> matchPadded(Value term, size_t position,
                                             ShapeContext &context) {
  if (!term || !isPaddedWithZeros(term))
    return std::nullopt;
  auto op = term.getDefiningOp<tensor::InsertSliceOp>();
  std::optional<PaddedTerm> result;
  for (auto [axis, whole, start, size] :
       llvm::enumerate(context.getRankedShape(term), op.getStaticOffsets(),
                       context.getRankedShape(op.getSource()))) {
    if (context.getPool().provesEqual(whole, size))
      continue;
    if (result || !whole.getConstant() || !size.getConstant() ||
        ShapedType::isDynamic(start))
      return std::nullopt;
    result = {position, axis, start, start + size.estimate(), op.getSource()};
  }
  return result;
}

/// Builds the sum of the terms, piece by piece between the sorted `cuts`. Each
/// piece is inserted at once, so that its kernel can write it in place.
static Value buildPieces(const SignedTerms &terms, ArrayRef<PaddedTerm> padded,
                         ArrayRef<int64_t> cuts, ShapeContext &context,
                         Operation *root) {
  LabelSpace space(context, root);
  ImplicitLocOpBuilder &builder = space.builder;
  size_t axis = padded.front().axis;
  Shape whole = context.getRankedShape(root->getResult(0)), shape = whole;
  Type element = getElementTypeOrSelf(root->getResult(0));
  SmallVector<OpFoldResult> sizes =
                                ExtentBuilder(context, builder, root->getLoc())
                                    .getMixed(whole),
                            starts(sizes.size(), builder.getIndexAttr(0)),
                            steps(sizes.size(), builder.getIndexAttr(1));
  Value result =
      space.record(tensor::EmptyOp::create(builder, sizes, element), whole);
  SmallVector<char> zeros(getElementBytes(element));
  Value zero = arith::ConstantOp::create(
      builder, DenseElementsAttr::getFromRawBuffer(
                   RankedTensorType::get({}, element), zeros));
  for (auto [start, end] : llvm::zip(cuts, cuts.drop_front())) {
    shape[axis] = context.constant(end - start);
    sizes[axis] = builder.getIndexAttr(end - start);
    SignedTerms parts = terms;
    for (const PaddedTerm &term : padded) {
      Value &part = parts[term.position].tensor;
      part = term.start <= start && end <= term.end ? term.source : Value();
      starts[axis] = builder.getIndexAttr(start - term.start);
      if (part && term.end - term.start > end - start)
        part = space.record(
            tensor::ExtractSliceOp::create(builder, part, starts, sizes, steps),
            shape);
    }
    // Adding to zero turns a term's -0 into 0, as padding would.
    Value piece =
        space.record(BroadcastOp::create(builder, zero, sizes), shape);
    if (SignedTerm sum = buildSumOfTerms(parts, space); sum.tensor)
      piece = space.buildSum(piece, sum.tensor, sum.isNegative);
    starts[axis] = builder.getIndexAttr(start);
    result = space.record(tensor::InsertSliceOp::create(builder, piece, result,
                                                        starts, sizes, steps),
                          whole);
  }
  return result;
}

Value ein::joinPaddedTerms(const SignedTerms &terms, ShapeContext &context,
                           Operation *root) {
  // Terms that overlap are cut into at most this many parts each, on average.
  constexpr int64_t kMaxPartsPerTerm = 4;
  Shape whole = context.getRankedShape(root->getResult(0));
  if (!isIndependentOf(context, whole, root) ||
      llvm::any_of(whole, [](Extent extent) { return extent.is(0); }))
    return {};
  SmallVector<SmallVector<PaddedTerm>, 0> byAxis(whole.size());
  for (auto [position, term] : llvm::enumerate(terms))
    if (auto padded = matchPadded(term.tensor, position, context))
      byAxis[padded->axis].push_back(*padded);

  int64_t count = llvm::count_if(
      terms, [](const SignedTerm &term) { return bool(term.tensor); });
  for (auto [axis, padded, extent] : llvm::enumerate(byAxis, whole)) {
    if (padded.size() < 2 || 2 * llvm::size(padded) < count ||
        !extent.getConstant())
      continue;
    // The other terms are cut too, so that each is added when it was before.
    for (auto [position, term] : llvm::enumerate(terms))
      if (term.tensor &&
          !llvm::is_contained(
              llvm::map_range(padded, std::mem_fn(&PaddedTerm::position)),
              position))
        padded.push_back({position, axis, 0, extent.estimate(), term.tensor});
    SmallVector<int64_t> cuts{0, extent.estimate()};
    for (const PaddedTerm &term : padded)
      cuts.append({term.start, term.end});
    llvm::sort(cuts);
    cuts.erase(llvm::unique(cuts), cuts.end());
    int64_t parts = 0;
    for (const PaddedTerm &term : padded)
      parts += llvm::lower_bound(cuts, term.end) -
               llvm::lower_bound(cuts, term.start);
    if (parts <= kMaxPartsPerTerm * count)
      return buildPieces(terms, padded, cuts, context, root);
  }
  return {};
}
