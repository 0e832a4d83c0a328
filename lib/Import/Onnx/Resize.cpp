//===- Resize.cpp - ONNX's Resize -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Resize.h"
#include "Layers/Indexing.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
enum ResizeInput : uint8_t { kImage, kRegion, kScales, kSizes };

struct ResizedAxis {
  int64_t axis;
  Extent from, to;
  /// The scale is a fraction of two `f64` scalars, so that it is exact for
  /// given sizes.
  Tensor numerator = {}, denominator = {};
  bool isUnscaled = false;
};
} // namespace

static Tensor getEntry(Tensor list, size_t index) {
  return slice(list.flatten(), 0, static_cast<int64_t>(index), 1)
      .reshape({})
      .to(list.getBuilder().getF64Type());
}

static void applyScales(TensorBuilder &b, Tensor scales,
                        MutableArrayRef<ResizedAxis> axes) {
  b.require(eq(b.getPool().product(scales.getShape()), llvm::size(axes)),
            "there must be ", llvm::size(axes), " scales");
  DenseFPElementsAttr known;
  matchPattern(Value(scales), m_Constant(&known));
  for (auto [index, axis] : llvm::enumerate(axes)) {
    if (b.hasFailed())
      return;
    axis.numerator = getEntry(scales, index);
    axis.denominator = axis.numerator.like(1);
    // With a constant scale, later nodes know the new extent in terms of the
    // old.
    double scale =
        known ? known.getValues<APFloat>()[index].convertToDouble() : NAN;
    axis.isUnscaled = scale == 1;
    std::optional<int64_t> from = axis.from.getConstant();
    if (bool isSane = scale > 0 && scale < INT16_MAX;
        isSane && scale == std::floor(scale))
      axis.to = axis.from * static_cast<int64_t>(scale);
    else if (isSane && from && *from <= INT32_MAX)
      axis.to = b.constant(static_cast<int64_t>(static_cast<float>(scale) *
                                                static_cast<float>(*from)));
    else
      axis.to = toCount((axis.numerator * axis.from).to(b.getF32Type()),
                        "a scale is too large");
  }
}

static void applySizes(TensorBuilder &b, const Node &node,
                       MutableArrayRef<ResizedAxis> axes) {
  Shape sizes = b.getIntegers(node[kSizes]);
  if (sizes.size() != axes.size())
    return b.fail("there must be " + Twine(axes.size()) + " sizes");
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  Tensor number = node[kSizes].like(0).to(b.getF64Type()), common;
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    axis = {axis.axis,
            axis.from,
            size,
            number.like(size),
            number.like(axis.from),
            b.getPool().provesEqual(size, axis.from)};
    Tensor scale = axis.numerator / axis.denominator;
    common = !common                  ? scale
             : policy == "not_larger" ? common.atMost(scale)
                                      : common.atLeast(scale);
  }
  for (ResizedAxis &axis : axes)
    if (policy != "stretch")
      axis = {axis.axis, axis.from,
              toCount(common * axis.from + 0.5, "a size is too large"), common,
              common.like(1)};
}

/// Where each element of the result lies in the input.
static Tensor getCoordinates(TensorBuilder &b, const ResizedAxis &axis,
                             StringRef mode, Tensor start, Tensor end) {
  Tensor x = Tensor::iota(b, axis.to).to(b.getF64Type());
  Tensor length = axis.numerator * axis.from / axis.denominator,
         isSingle = length.equals(1);
  auto unscale = [&](Tensor position) {
    return position * axis.denominator / axis.numerator;
  };
  if (mode == "asymmetric" || mode == "tf_half_pixel_for_nn")
    return unscale(mode == "asymmetric" ? x : x + 0.5);
  if (mode == "align_corners")
    return (x * (axis.from - 1) / (length - 1)).unless(isSingle, 0);
  if (mode == "tf_crop_and_resize")
    return (start + (end - start) * (x / (length - 1)).unless(isSingle, 0.5)) *
           (axis.from - 1);
  x = unscale(x + 0.5) - 0.5;
  if (mode == "half_pixel_symmetric")
    return x + (x.like(1) - x.like(axis.to) / length) * axis.from / 2;
  return mode == "pytorch_half_pixel" ? x.unless(isSingle, 0) : x;
}

static Tensor roundCoordinates(const Node &node, Tensor x) {
  StringRef mode =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
  if (mode == "floor" || mode == "round_prefer_ceil")
    return (mode == "floor" ? x : x + 0.5).apply<math::FloorOp>();
  return (mode == "ceil" ? x : x - 0.5).apply<math::CeilOp>();
}

static Outputs convertResize(TensorBuilder &b, const Node &node) {
  StringRef mode = node.getChoice("mode", {"nearest", "linear", "cubic"});
  StringRef transformation =
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "half_pixel_symmetric",
                      "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  bool crops = transformation == "tf_crop_and_resize",
       hasSizes =
           node[kSizes] && !b.getPool().product(node[kSizes].getShape()).is(0);
  if ((!hasSizes && !node[kScales]) || (crops && !node[kRegion]))
    b.fail(
        "the scales, sizes or region that the attributes ask for are missing");
  if (mode != "nearest")
    node.hasFloats(kImage);
  Shape shape = node[kImage].getShape();
  SmallVector<ResizedAxis> axes;
  for (Extent axis :
       node.getAxesOrAll(kSizes + 1, llvm::size(shape), llvm::size(shape)))
    if (!b.hasFailed())
      axes.push_back({axis.estimate(), shape[axis.estimate()], {}});
  if (!b.hasFailed())
    hasSizes ? applySizes(b, node, axes) : applyScales(b, node[kScales], axes);

  Tensor y = mode == "nearest" ? node[kImage] : node[kImage].widen(),
         isOutside = y.like(0).to(b.getI1Type());
  for (auto [index, axis] : llvm::enumerate(axes)) {
    if (b.hasFailed() ||
        (axis.isUnscaled && !crops && transformation != "tf_half_pixel_for_nn"))
      continue;
    Tensor x = getCoordinates(
        b, axis, transformation,
        crops ? getEntry(node[kRegion], index) : Tensor(),
        crops ? getEntry(node[kRegion], axes.size() + index) : Tensor());
    if (crops)
      isOutside = isOutside.unless(
          (x < 0).unless(x > axis.from - 1, 1).along(axis.axis, y.getRank()),
          1);
    Filter filter{mode == "cubic", node.getFloat("cubic_coeff_a", -0.75),
                  node.getInt("exclude_outside", 0) != 0,
                  node.getInt("antialias", 0)
                      ? (axis.denominator / axis.numerator).atLeast(1)
                      : Tensor()};
    y = mode == "nearest" ? sample(y, axis.axis, roundCoordinates(node, x))
                          : interpolate(y, axis.axis, x, filter);
  }
  return {
      (crops ? y.unless(isOutside, node.getFloat("extrapolation_value", 0)) : y)
          .to(node[kImage].getElement())};
}

void importer::addResizeConverters(Converters &table) {
  table["Resize"] = {1, convertResize, /*firstOpset=*/11};
}
