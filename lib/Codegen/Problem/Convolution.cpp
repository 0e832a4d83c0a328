//===- Convolution.cpp - Recognizing a convolution with a 3x3 filter ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Convolution.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/Scalars.h"
#include "Transforms/Preparation.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Whether the body only adds the product of its two inputs to its result.
static bool addsProduct(Block &body) {
  Operation *sum = body.getTerminator()->getOperand(0).getDefiningOp();
  Value total = body.getArgument(2);
  if (body.getOperations().size() != 3 || !addsScalars(sum) ||
      !llvm::is_contained(sum->getOperands(), total))
    return false;
  Operation *product =
      sum->getOperand(sum->getOperand(0) == total).getDefiningOp();
  return multipliesScalars(product) &&
         llvm::is_contained(product->getOperands(), body.getArgument(0)) &&
         llvm::is_contained(product->getOperands(), body.getArgument(1));
}

/// Whether a tensor is a constant or a prepared weight, or views or widens one.
static bool isConstantFilter(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (isa_and_nonnull<ReshapeOp, SqueezeOp, UnsqueezeOp, TransposeOp,
                      BroadcastOp, tensor::CastOp, arith::ExtFOp>(op))
    return op->getNumOperands() == 1 && isConstantFilter(op->getOperand(0));
  return op && (matchPattern(op, m_Constant()) ||
                (isa<CallOpInterface>(op) && op->hasAttr(kPrepareAttrName)));
}

/// Returns the first axis that a map indexes by an expression.
static int64_t findAxis(AffineMap map, AffineExpr index) {
  const AffineExpr *found = llvm::find(map.getResults(), index);
  return found == map.getResults().end() ? Convolution::kAbsent
                                         : found - map.getResults().begin();
}

/// Whether all axes of a tensor but the given ones have extent 1.
static bool hasOnlyAxes(Value tensor, ArrayRef<int64_t> axes) {
  return llvm::all_of(
      llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape()),
      [&](auto axis) {
        return axis.value() == 1 || llvm::is_contained(axes, axis.index());
      });
}

std::optional<Convolution> Convolution::match(linalg::LinalgOp op,
                                              ShapeContext &shapes) {
  auto isImage = [](Type type) {
    return isa<RankedTensorType>(type) && getElementTypeOrSelf(type).isF32();
  };
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isImage) ||
      !addsProduct(*op.getBlock()))
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned imageIndex = maps[0].isProjectedPermutation() ? 1 : 0;
  AffineMap image = maps[imageIndex], filter = maps[1 - imageIndex],
            result = maps[2];
  Convolution found;
  found.image = op->getOperand(imageIndex);
  found.filter = op->getOperand(1 - imageIndex);
  found.init = op->getOperand(2);
  auto filterType = cast<ShapedType>(found.filter.getType());
  if (!filter.isProjectedPermutation() || !result.isProjectedPermutation() ||
      !filterType.hasStaticShape() || !isConstantFilter(found.filter))
    return std::nullopt;

  // Each loop gets its role from the operands that it indexes.
  AffineExpr batch, input, output;
  SmallVector<AffineExpr, 2> pixels, taps;
  ArrayRef<int64_t> imageShape =
      cast<ShapedType>(found.image.getType()).getShape();
  auto isIn = [](AffineMap map, AffineExpr loop) {
    return findAxis(map, loop) != kAbsent;
  };
  for (auto [index, extent] : llvm::zip(image.getResults(), imageShape)) {
    if (index.getKind() == AffineExprKind::Add) {
      AffineExpr pixel = cast<AffineBinaryOpExpr>(index).getLHS(),
                 tap = cast<AffineBinaryOpExpr>(index).getRHS();
      if (isIn(result, tap))
        std::swap(pixel, tap);
      if (!isIn(result, pixel) || isIn(filter, pixel) || isIn(result, tap) ||
          !isIn(filter, tap) || isIn(image, pixel) || isIn(image, tap) ||
          filterType.getShape()[findAxis(filter, tap)] != kTaps)
        return std::nullopt;
      pixels.push_back(pixel);
      taps.push_back(tap);
    } else if (isIn(result, index) && !isIn(filter, index)) {
      if (!batch || extent != 1)
        batch = index;
    } else if (isIn(filter, index) && !isIn(result, index) && extent != 1) {
      input = index;
    }
  }
  for (auto [index, extent] :
       llvm::zip(filter.getResults(), filterType.getShape()))
    if (isIn(result, index) && !isIn(image, index) && extent != 1)
      output = index;
  if (pixels.size() != 2 || pixels[0] == pixels[1] || taps[0] == taps[1] ||
      !input || !output)
    return std::nullopt;

  for (AffineExpr index :
       {batch, pixels[0] + taps[0], pixels[1] + taps[1], input})
    found.imageAxes.push_back(findAxis(image, index));
  for (AffineExpr index : {batch, pixels[0], pixels[1], output})
    found.resultAxes.push_back(findAxis(result, index));
  for (AffineExpr index : {taps[0], taps[1], input, output})
    found.filterAxes.push_back(findAxis(filter, index));
  found.inputs = filterType.getShape()[found.filterAxes[2]];
  found.outputs = filterType.getShape()[found.filterAxes[3]];
  if (llvm::is_contained(ArrayRef(found.imageAxes).drop_front(), kAbsent) ||
      imageShape[found.imageAxes.back()] != found.inputs ||
      !hasOnlyAxes(found.image, found.imageAxes) ||
      !hasOnlyAxes(found.filter, found.filterAxes) ||
      !hasOnlyAxes(found.init, found.resultAxes))
    return std::nullopt;

  Shape shape = shapes.getRankedShape(found.init),
        read = shapes.getRankedShape(found.image);
  found.batch = batch ? shape[found.resultAxes[0]] : shapes.constant(1);
  found.rows = shape[found.resultAxes[1]];
  found.columns = shape[found.resultAxes[2]];
  // Pixels that no window reads must not enter a tile.
  ExtentPool &pool = shapes.getPool();
  if (!pool.provesEqual(read[found.imageAxes[1]], found.rows + (kTaps - 1)) ||
      !pool.provesEqual(read[found.imageAxes[2]], found.columns + (kTaps - 1)))
    return std::nullopt;
  return found;
}
