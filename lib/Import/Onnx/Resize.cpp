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
enum ResizeInput : uint8_t { kImage, kRegion, kScalesInput, kSizes };

struct ResizedAxis {
  int64_t axis;
  Extent from, to;
  /// The scale is a fraction of two `f64` scalars, so that it is exact for
  /// given sizes.
  Tensor numerator = {}, denominator = {};
  bool isUnscaled = false;
  /// Whether the scale is exactly `to` over `from`, and no rounded `f32`.
  bool isExact = false;
};
} // namespace

/// Older opsets have only scales, and only asymmetric coordinates.
constexpr int64_t kFirstOpsetWithModes = 11;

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
    bool isSane = scale > 0 && scale < INT16_MAX;
    axis.isExact = isSane && scale == std::floor(scale);
    if (axis.isExact)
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
            b.getPool().provesEqual(size, axis.from),
            /*isExact=*/true};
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

/// Scales that change no extent, such as 1.05 of 10 pixels, copy the image in
/// PyTorch and ONNX Runtime. With antialiasing, that holds for each axis alone.
static void dropIdleScales(TensorBuilder &b,
                           MutableArrayRef<ResizedAxis> axes) {
  Extent keepsShape = b.constant(1);
  for (const ResizedAxis &axis : axes)
    keepsShape = keepsShape & eq(axis.to, axis.from);
  for (ResizedAxis &axis : axes)
    if (!axis.isExact && !keepsShape.is(0))
      axis.numerator = axis.numerator.unless(Tensor::truth(b, keepsShape), 1);
}

/// Rounds to the precision of the scales and regions that a number comes from.
static Tensor roundToSingle(Tensor x) {
  return x.to(x.getBuilder().getF32Type()).to(x.getElement());
}

/// Where each element of the result lies in the input. If pixels are picked and
/// not blended, the error of a scale must not decide between two of them: 6
/// over the `f32` nearest to 1.2 is 5 only after rounding.
static Tensor getCoordinates(TensorBuilder &b, const ResizedAxis &axis,
                             StringRef mode, bool picks, Tensor start,
                             Tensor end) {
  Tensor x = Tensor::iota(b, axis.to).to(b.getF64Type()),
         isSingle = Tensor::truth(b, eq(axis.to, 1));
  auto unscale = [&](Tensor position) {
    position = position * axis.denominator / axis.numerator;
    return picks && !axis.isExact ? roundToSingle(position) : position;
  };
  if (mode == "asymmetric" || mode == "tf_half_pixel_for_nn")
    return unscale(mode == "asymmetric" ? x : x + 0.5);
  if (mode == "align_corners")
    return (x * (axis.from - 1) / (axis.to - 1)).unless(isSingle, 0);
  if (mode == "tf_crop_and_resize") {
    x = (start + (end - start) * (x / (axis.to - 1)).unless(isSingle, 0.5)) *
        (axis.from - 1);
    return picks ? roundToSingle(x) : x;
  }
  if (mode == "half_pixel_symmetric")
    return unscale(x - x.like(axis.to - 1) / 2) + x.like(axis.from - 1) / 2;
  x = unscale(x + 0.5) - 0.5;
  return mode == "pytorch_half_pixel" ? x.unless(isSingle, 0) : x;
}

static Tensor roundCoordinates(const Node &node, const ResizedAxis &axis,
                               Tensor x) {
  if (node.opset < kFirstOpsetWithModes)
    return x.apply<math::FloorOp>().unless(axis.numerator < 1,
                                           x.apply<math::CeilOp>());
  // The distance in pixels from the middle of two within which ONNX Runtime
  // sees a tie.
  constexpr double kTieWidth = 1e-6;
  double half = axis.isExact ? 0.5 : 0.5 + kTieWidth;
  StringRef mode =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
  if (mode == "floor" || mode == "round_prefer_ceil")
    return (mode == "floor" ? x : x + half).apply<math::FloorOp>();
  return (mode == "ceil" ? x : x - half).apply<math::CeilOp>();
}

/// The order of the passes, as positions in `axes`. Axes shrink first and grow
/// last, which keeps the tensors between the passes small. The last axis may
/// need a lookup for each element, and not for each row, so it is resized when
/// the others are shortest.
static SmallVector<size_t> orderPasses(ArrayRef<ResizedAxis> axes) {
  auto getKey = [&](size_t index) {
    const ResizedAxis &axis = axes[index];
    bool grows = axis.to.estimate() > axis.from.estimate();
    return std::pair(grows, grows ? -axis.axis : axis.axis);
  };
  auto order = llvm::to_vector(llvm::seq(axes.size()));
  llvm::stable_sort(
      order, [&](size_t lhs, size_t rhs) { return getKey(lhs) < getKey(rhs); });
  return order;
}

static Outputs resizeImage(TensorBuilder &b, const Node &node) {
  StringRef mode = node.getChoice("mode", {"nearest", "linear", "cubic"});
  StringRef transformation =
      node.opset < kFirstOpsetWithModes
          ? "asymmetric"
          : node.getChoice("coordinate_transformation_mode",
                           {"half_pixel", "half_pixel_symmetric",
                            "pytorch_half_pixel", "align_corners", "asymmetric",
                            "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  bool crops = transformation == "tf_crop_and_resize",
       hasSizes =
           node[kSizes] && !b.getPool().product(node[kSizes].getShape()).is(0);
  if ((!hasSizes && !node[kScalesInput]) || (crops && !node[kRegion]))
    b.fail(
        "the scales, sizes or region that the attributes ask for are missing");
  if (mode != "nearest")
    node.hasFloats(kImage);
  // A further input would pass for the axes, which must be constant.
  node.refuseInputs(kSizes + 1, {});
  Shape shape = node[kImage].getShape();
  SmallVector<ResizedAxis> axes;
  for (Extent axis :
       node.getAxesOrAll(kSizes + 1, llvm::size(shape), llvm::size(shape)))
    if (!b.hasFailed())
      axes.push_back({axis.estimate(), shape[axis.estimate()], {}});
  if (!b.hasFailed())
    hasSizes ? applySizes(b, node, axes)
             : applyScales(b, node[kScalesInput], axes);
  if (b.hasFailed())
    return {};
  if (node.getInt("antialias", 0))
    for (ResizedAxis &axis : axes)
      dropIdleScales(b, axis);
  else
    dropIdleScales(b, axes);

  Tensor y = mode == "nearest" ? node[kImage] : node[kImage].widen(),
         isOutside = y.like(0).to(b.getI1Type());
  for (size_t index : orderPasses(axes)) {
    const ResizedAxis &axis = axes[index];
    if (b.hasFailed() ||
        (axis.isUnscaled && !crops && transformation != "tf_half_pixel_for_nn"))
      continue;
    Tensor x = getCoordinates(
        b, axis, transformation, /*picks=*/mode == "nearest",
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
    y = mode == "nearest"
            ? sample(y, axis.axis, roundCoordinates(node, axis, x))
            : interpolate(y, axis.axis, x, filter);
  }
  return {
      (crops ? y.unless(isOutside, node.getFloat("extrapolation_value", 0)) : y)
          .to(node[kImage].getElement())};
}

static Outputs convertUpsample(TensorBuilder &b, const Node &node) {
  Value scales = node[1];
  if (SmallVector<float> listed = node.getFloats("scales"); !listed.empty())
    scales = b.makeConstant(DenseElementsAttr::get(
        RankedTensorType::get(llvm::size(listed), b.getF32Type()),
        ArrayRef(listed)));
  Node resize = node;
  resize.opset = kFirstOpsetWithModes - 1;
  resize.inputs = {node[0], Value(), scales};
  return resizeImage(b, resize);
}

static Outputs convertResize(TensorBuilder &b, const Node &node) {
  return node.opset < kFirstOpsetWithModes ? convertUpsample(b, node)
                                           : resizeImage(b, node);
}

void importer::addResizeConverters(Converters &table) {
  table["Resize"] = {1, convertResize};
  table["Upsample"] = {1, convertUpsample};
}
