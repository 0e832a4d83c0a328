//===- Winograd.cpp - Convolutions by Winograd's transform ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// F(m,3) computes a tile of m x m results from (m + 2) x (m + 2) pixels d and a
// filter g as A [(G g G^T) * (B d B^T)] A^T, where * multiplies elementwise.
// Summed over the input channels, that is one matrix product for each of the (m
// + 2)^2 points. See Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks", 2016.
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Codegen/Passes.h"
#include "Cost/WinogradCost.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Passes/PassSupport.h"
#include "Passes/WinogradMatrices.h"
#include "Transforms/Preparation.h"
#include "Transforms/Rearrangements.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

#include <cmath>
#include <limits>

namespace mlir::ein {
#define GEN_PASS_DEF_WINOGRAD
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

constexpr int64_t kTaps = Convolution::kTaps;

namespace {
/// Builds the ops that replace one convolution. Images are [batch, rows,
/// columns, channels].
class WinogradBuilder {
public:
  WinogradBuilder(Operation *op, const Convolution &convolution, int64_t side,
                  ShapeContext &shapes)
      : b(op->getLoc(), op), convolution(convolution), side(side),
        shapes(shapes), extents(shapes, b, op->getLoc()),
        tileRows(ceilDiv(convolution.rows, side)),
        tileColumns(ceilDiv(convolution.columns, side)) {}

  Value build();

private:
  Value gatherAxes(Value tensor, ArrayRef<int64_t> axes);
  Value scatterAxes(Value image);
  Value getImage();
  Value getFilter();
  Value padToTiles(Value image);
  Value makeConstant(ArrayRef<int64_t> shape, ArrayRef<double> elements);
  Value makeScalar(float value) {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  }
  Value makeEmpty(ArrayRef<Extent> shape);
  Value fillWithZeros(Value destination);
  Value einsum(StringRef equation, ValueRange inputs);
  Value slide(Value image, Value weights, Value destination,
              ArrayRef<AffineExpr> pixel, ArrayRef<AffineExpr> weight);
  Value transformFilter(Value filter, const WinogradMatrices &matrices);
  Value multiplyTiles(Value image, Value filter);
  Value findLargest(Value tensor);
  Value countStrongFilters(Value filter);
  Value findLargestTerms(Value image);
  Value isTrusted(Value tiles, Value image);
  Value recomputeUnlessTrusted(Value tiles, Value image);
  SmallVector<OpFoldResult> repeat(size_t count, int64_t value) {
    return SmallVector<OpFoldResult>(count, b.getIndexAttr(value));
  }

  ImplicitLocOpBuilder b;
  const Convolution &convolution;
  int64_t side;
  ShapeContext &shapes;
  ExtentBuilder extents;
  Extent tileRows, tileColumns;
};
} // namespace

namespace {
/// How some axes of a tensor are brought to a given order.
struct AxisSelection {
  AxisSelection(Value tensor, ArrayRef<int64_t> axes) {
    for (int64_t axis : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
      if (!llvm::is_contained(axes, axis))
        dropped.push_back(axis);
    for (int64_t axis : axes)
      if (axis != Convolution::kAbsent)
        order.push_back(axis - llvm::count_if(dropped, [&](int64_t other) {
                          return other < axis;
                        }));
  }

  /// The other axes are squeezed, and the rest is then transposed.
  SmallVector<int64_t> dropped, order;
};
} // namespace

/// Views a tensor as one with only the given axes.
Value WinogradBuilder::gatherAxes(Value tensor, ArrayRef<int64_t> axes) {
  AxisSelection selection(tensor, axes);
  tensor = SqueezeOp::create(b, tensor, selection.dropped);
  tensor = TransposeOp::create(b, tensor, selection.order);
  if (axes.front() == Convolution::kAbsent)
    tensor = UnsqueezeOp::create(b, tensor, ArrayRef<int64_t>{0});
  return tensor;
}

/// Views an image as a tensor with the axes of the convolution's result.
Value WinogradBuilder::scatterAxes(Value image) {
  AxisSelection selection(convolution.init, convolution.resultAxes);
  if (convolution.resultAxes.front() == Convolution::kAbsent)
    image = SqueezeOp::create(b, image, ArrayRef<int64_t>{0});
  image =
      TransposeOp::create(b, image, invertPermutationVector(selection.order));
  return castTensor(b, b.getLoc(),
                    UnsqueezeOp::create(b, image, selection.dropped),
                    convolution.init.getType());
}

/// Returns the image that the convolution reads. Where that is a reshaped
/// tensor of the right shape, it returns the tensor, whose padding then shows.
Value WinogradBuilder::getImage() {
  Shape shape{convolution.batch, convolution.rows + (kTaps - 1),
              convolution.columns + (kTaps - 1),
              shapes.constant(convolution.inputs)};
  for (Value image = convolution.image; llvm::is_sorted(convolution.imageAxes);
       image = image.getDefiningOp()->getOperand(0)) {
    if (shapes.getPool().provesEqual(shapes.getRankedShape(image), shape))
      return image;
    if (!isa_and_nonnull<ReshapeOp, UnsqueezeOp>(image.getDefiningOp()))
      break;
  }
  return gatherAxes(convolution.image, convolution.imageAxes);
}

/// Returns the filter as [rows, columns, inputs, outputs]. A narrow one is
/// widened last, so that this fuses into its reader.
Value WinogradBuilder::getFilter() {
  auto widening = convolution.filter.getDefiningOp<arith::ExtFOp>();
  if (!widening)
    return gatherAxes(convolution.filter, convolution.filterAxes);
  Value narrow = gatherAxes(widening.getIn(), convolution.filterAxes);
  return arith::ExtFOp::create(
      b, cast<ShapedType>(narrow.getType()).clone(b.getF32Type()), narrow);
}

/// Appends zeros to the rows and columns of an image until it holds whole
/// tiles. A padding with zeros is widened, so that nothing is copied twice.
Value WinogradBuilder::padToTiles(Value image) {
  ExtentPool &pool = shapes.getPool();
  if (pool.provesEqual(tileRows * side, convolution.rows) &&
      pool.provesEqual(tileColumns * side, convolution.columns))
    return image;
  // Sums of the old extent and a remainder show that the old image fits.
  auto widen = [&](Extent extent, Extent tiles) {
    return extent + maxOf(tiles * side - extent, 0) + (kTaps - 1);
  };
  Value zeros = fillWithZeros(
      makeEmpty({convolution.batch, widen(convolution.rows, tileRows),
                 widen(convolution.columns, tileColumns),
                 shapes.constant(convolution.inputs)}));
  if (auto padding = image.getDefiningOp<tensor::InsertSliceOp>();
      padding && isFilledWithZero(skipRearrangements(padding.getDest())))
    return tensor::InsertSliceOp::create(
        b, padding.getSource(), zeros, padding.getMixedOffsets(),
        padding.getMixedSizes(), padding.getMixedStrides());
  return tensor::InsertSliceOp::create(
      b, image, zeros, repeat(4, 0),
      tensor::getMixedSizes(b, b.getLoc(), image), repeat(4, 1));
}

Value WinogradBuilder::makeConstant(ArrayRef<int64_t> shape,
                                    ArrayRef<double> elements) {
  SmallVector<float> rounded(elements);
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(RankedTensorType::get(shape, b.getF32Type()),
                                ArrayRef(rounded)));
}

Value WinogradBuilder::makeEmpty(ArrayRef<Extent> shape) {
  return tensor::EmptyOp::create(b, extents.getMixed(shape), b.getF32Type());
}

Value WinogradBuilder::fillWithZeros(Value destination) {
  return linalg::FillOp::create(b, buildZero(b, b.getLoc(), b.getF32Type()),
                                destination)
      .getResult(0);
}

Value WinogradBuilder::einsum(StringRef equation, ValueRange inputs) {
  return EinsumOp::create(b, equation, inputs, ArrayAttr(),
                          Semiring::PlusTimes);
}

/// Overwrites `destination` with sums of products, which read the image through
/// windows. The first loops index the destination, and the others are summed.
Value WinogradBuilder::slide(Value image, Value weights, Value destination,
                             ArrayRef<AffineExpr> pixel,
                             ArrayRef<AffineExpr> weight) {
  SmallVector<AffineMap> maps =
      AffineMap::inferFromExprList({pixel, weight}, b.getContext());
  unsigned rank = cast<ShapedType>(destination.getType()).getRank(),
           numLoops = maps.front().getNumDims();
  maps.push_back(b.getMultiDimIdentityMap(numLoops).getMajorSubMap(rank));
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.resize(numLoops, utils::IteratorType::reduction);
  auto addProduct = [](OpBuilder &body, Location loc, ValueRange elements) {
    Value product = arith::MulFOp::create(body, loc, elements[0], elements[1]);
    linalg::YieldOp::create(
        body, loc,
        arith::AddFOp::create(body, loc, elements[2], product).getResult());
  };
  Value zeros = fillWithZeros(destination);
  return linalg::GenericOp::create(b, zeros.getType(),
                                   ValueRange{image, weights}, zeros, maps,
                                   iterators, addProduct)
      .getResult(0);
}

/// Applies G along both axes in one product, so that the filter is rounded
/// once.
Value WinogradBuilder::transformFilter(Value filter,
                                       const WinogradMatrices &matrices) {
  int64_t points = side + kTaps - 1;
  SmallVector<double> both;
  for (double alongRows : matrices.filter)
    for (double alongColumns : matrices.filter)
      both.push_back(alongRows * alongColumns);
  Value transformed =
      einsum("aibj,ijck->back",
             {makeConstant({points, kTaps, points, kTaps}, both), filter});
  askToPrepare(transformed.getDefiningOp());
  return transformed;
}

/// Returns the results as [batch, rows of tiles, rows of a tile, columns of
/// tiles, columns of a tile, channels].
Value WinogradBuilder::multiplyTiles(Value image, Value filter) {
  WinogradMatrices matrices(side);
  int64_t points = side + kTaps - 1;
  Value forward = makeConstant({points, points}, matrices.image),
        backward = makeConstant({side, points}, matrices.result);
  AffineExpr n, h, w, a, j, c, i;
  bindDims(b.getContext(), n, h, w, a, j, c, i);
  Value tiles =
      slide(image, forward,
            makeEmpty({convolution.batch, tileRows, tileColumns,
                       shapes.constant(points), shapes.constant(points),
                       shapes.constant(convolution.inputs)}),
            {n, h * side + i, w * side + j, c}, {a, i});
  // If each tile stays in one piece, all five products can form a chain, whose
  // tasks each read the whole filter. Otherwise each point has its own matrix.
  std::string order = favorsWholeTiles(convolution, side) ? "nhwba" : "banhw";
  tiles = einsum("nhwajc,bj->" + order + "c", {tiles, forward});
  tiles = einsum(order + "c,back->" + order + "k",
                 {tiles, transformFilter(filter, matrices)});
  tiles = einsum(order + "k,qb->nhwqak", {tiles, backward});
  return einsum("nhwqak,pa->nhpwqk", {tiles, backward});
}

static Value markMinor(Value result) {
  result.getDefiningOp()->setAttr(kMinorAttrName,
                                  UnitAttr::get(result.getContext()));
  return result;
}

/// Returns the largest magnitude in a tensor, or NaN.
Value WinogradBuilder::findLargest(Value tensor) {
  unsigned rank = cast<ShapedType>(tensor.getType()).getRank();
  Value zero = fillWithZeros(makeEmpty({}));
  auto keepLarger = [](OpBuilder &body, Location loc, ValueRange elements) {
    Value magnitude = math::AbsFOp::create(body, loc, elements[0]);
    linalg::YieldOp::create(
        body, loc,
        arith::MaximumFOp::create(body, loc, elements[1], magnitude)
            .getResult());
  };
  auto largest = linalg::GenericOp::create(
      b, zero.getType(), tensor, zero,
      ArrayRef<AffineMap>{b.getMultiDimIdentityMap(rank),
                          AffineMap::get(rank, 0, b.getContext())},
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::reduction),
      keepLarger);
  return tensor::ExtractOp::create(b, markMinor(largest.getResult(0)),
                                   ValueRange());
}

/// Returns what the summed squares of all filters are divided by to stand for
/// those of one: the number of filters, or less if a few outweigh the others.
Value WinogradBuilder::countStrongFilters(Value filter) {
  // The strongest filter may have this many times the squares that stand for
  // it. Filters that are about equal then all count.
  constexpr double kMaxExcess = 2;
  Value squares = arith::AddFOp::create(
      b, einsum("ijck,ijck->k", {filter, filter}),
      makeConstant(convolution.outputs, std::numeric_limits<float>::min()));
  Value strongest = EinsumOp::create(b, StringRef("k->"), ValueRange(squares),
                                     ArrayAttr(), Semiring::MaxPlus);
  Value count = arith::MulFOp::create(
      b, arith::DivFOp::create(b, einsum("k->", squares), strongest),
      makeConstant({}, kMaxExcess));
  return arith::MinimumFOp::create(
      b, count, makeConstant({}, static_cast<double>(convolution.outputs)));
}

/// Returns how large a result of a strong filter would be if all its window
/// held the strongest pixel of the image, and if its terms had random signs.
Value WinogradBuilder::findLargestTerms(Value image) {
  // The least normal number stands in for squares that have underflowed.
  Value filter = getFilter();
  Value counts = BroadcastOp::create(b, countStrongFilters(filter),
                                     repeat(1, convolution.inputs));
  Value gains = arith::AddFOp::create(
      b,
      arith::DivFOp::create(b, einsum("ijck,ijck->c", {filter, filter}),
                            counts),
      makeConstant(convolution.inputs, std::numeric_limits<float>::min()));
  askToPrepare(gains.getDefiningOp());
  Value squares = markMinor(einsum("nhwc,c,nhwc->nhw", {image, gains, image}));
  return math::SqrtOp::create(b, findLargest(squares));
}

/// Returns whether the tiles are finite and accurate. The transforms also
/// multiply by their zeros. So an infinity or NaN in the image, in the filter
/// or from an overflow reaches all results of its tile, and it is enough to
/// test the first of them.
Value WinogradBuilder::isTrusted(Value tiles, Value image) {
  // The error follows the size of the terms, and so is large beside results in
  // which those cancel. A sum of random terms may be this many times the
  // largest result. For an image with an offset and a filter whose mean is 0,
  // the error then measures about half of the 1e-5 that is allowed.
  constexpr float kMaxCancellation = 4;
  // The squares of smaller terms could underflow, and so hide a cancellation.
  constexpr float kLeastResult = 1e-15F;
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), tiles);
  sizes[2] = sizes[4] = b.getIndexAttr(1);
  Value largest = findLargest(tensor::ExtractSliceOp::create(
      b, tiles, repeat(6, 0), sizes, repeat(6, 1)));
  using Predicate = arith::CmpFPredicate;
  auto isLargest = [&](Predicate predicate, Value bound) -> Value {
    return arith::CmpFOp::create(b, predicate, largest, bound);
  };
  Value least = arith::DivFOp::create(b, findLargestTerms(image),
                                      makeScalar(kMaxCancellation));
  Value trusted = isLargest(Predicate::OGE, makeScalar(kLeastResult));
  trusted = arith::OrIOp::create(b, trusted,
                                 isLargest(Predicate::OEQ, makeScalar(0)));
  trusted = arith::AndIOp::create(b, trusted, isLargest(Predicate::OGE, least));
  return arith::AndIOp::create(b, trusted,
                               isLargest(Predicate::OLT, makeScalar(INFINITY)));
}

/// Replaces the tiles by those of the plain convolution unless they are
/// trusted.
Value WinogradBuilder::recomputeUnlessTrusted(Value tiles, Value image) {
  auto branch = scf::IfOp::create(b, tiles.getType(), isTrusted(tiles, image),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, tiles);
  b.setInsertionPointToEnd(branch.elseBlock());
  AffineExpr n, h, p, w, q, k, i, j, c;
  bindDims(b.getContext(), n, h, p, w, q, k, i, j, c);
  scf::YieldOp::create(
      b, markMinor(slide(image, getFilter(), tiles,
                         {n, h * side + p + i, w * side + q + j, c},
                         {i, j, c, k})));
  return branch.getResult(0);
}

Value WinogradBuilder::build() {
  Value image = padToTiles(getImage());
  Value tiles =
      recomputeUnlessTrusted(multiplyTiles(image, getFilter()), image);
  Extent outputs = shapes.constant(convolution.outputs);
  Value whole =
      ReshapeOp::create(b, tiles,
                        extents.getMixed({convolution.batch, tileRows * side,
                                          tileColumns * side, outputs}));
  Value result = scatterAxes(tensor::ExtractSliceOp::create(
      b, whole, repeat(4, 0),
      extents.getMixed(
          {convolution.batch, convolution.rows, convolution.columns, outputs}),
      repeat(4, 1)));
  if (isFilledWithZero(skipRearrangements(convolution.init)))
    return result;
  return arith::AddFOp::create(b, convolution.init, result);
}

namespace {
struct Winograd : ein::impl::WinogradBase<Winograd> {
  using Base::Base;

  void runOnOperation() override;
  LogicalResult rewrite(FunctionOpInterface function, const Machine &machine);
};
} // namespace

LogicalResult Winograd::rewrite(FunctionOpInterface function,
                                const Machine &machine) {
  ShapeContext shapes;
  SmallVector<std::pair<Operation *, Value>> replacements;
  auto visit = [&](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    std::optional<Convolution> convolution =
        structured ? Convolution::match(structured, shapes) : std::nullopt;
    if (!convolution || convolution->batch.is(0) || convolution->rows.is(0) ||
        convolution->columns.is(0))
      return success();
    if (int64_t side = tile ? tile : chooseWinogradTile(*convolution, machine))
      replacements.emplace_back(
          op, WinogradBuilder(op, *convolution, side, shapes).build());
    return success();
  };
  if (failed(walkShapes(function, shapes, visit)))
    return failure();
  for (auto [op, value] : replacements)
    op->getResult(0).replaceAllUsesWith(value);
  if (!replacements.empty())
    eraseDeadOps(function);
  return success();
}

void Winograd::runOnOperation() {
  ModuleOp module = getOperation();
  if (!llvm::is_contained({0, 2, 4}, tile.getValue())) {
    module.emitError("a tile has a side of 2 or 4, not ") << tile.getValue();
    return signalPassFailure();
  }
  auto slidesWindow = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured && !structured.hasOnlyProjectedPermutations();
  };
  if (hasOldPins(module) || !contains(module, slidesWindow))
    return markAllAnalysesPreserved();
  FailureOr<Machine> machine = getMachine(module, cpu);
  if (failed(machine) ||
      failed(forEachFunction(module, [&](FunctionOpInterface function) {
        return rewrite(function, *machine);
      })))
    signalPassFailure();
}
