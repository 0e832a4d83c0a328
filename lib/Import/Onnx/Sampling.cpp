//===- Sampling.cpp - Operators that read images at given positions -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Sampling.h"
#include "Layers/Indexing.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertGridSample(TensorBuilder &b, const Node &node) {
  // Opset 20 dropped the prefix of two modes.
  StringRef mode = node.getChoice(
      "mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  StringRef padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  int64_t rank = node[0].getRank();
  if (!node.hasFloats(0) || !node.hasFloats(1) ||
      !node.hasRank(0, 3, kMaxRank / 4) || !node.hasRank(1, rank, rank))
    return {};
  Tensor image = node[0].widen(), grid = node[1].to(image.getElement());
  b.require(eq(grid.getShape().front(), image.getShape().front()) &
                eq(grid.getShape().back(), rank - 2),
            "a grid of shape ", grid.getShape(),
            " does not match an image of shape ", image.getShape());
  SampleFilter filter = mode == "nearest"         ? SampleFilter::Nearest
                        : mode.ends_with("cubic") ? SampleFilter::Cubic
                                                  : SampleFilter::Linear;
  SampleBorder border = padding == "zeros"    ? SampleBorder::Zeros
                        : padding == "border" ? SampleBorder::Edge
                                              : SampleBorder::Reflection;
  return {
      sampleGrid(image, grid, filter, border, node.getInt("align_corners", 0))
          .to(node[0].getElement())};
}

static Outputs convertAffineGrid(TensorBuilder &b, const Node &node) {
  Shape size = b.getIntegers(node[1]);
  if (size.size() != 4 && size.size() != 5)
    b.fail("the size must list 4 or 5 extents");
  if (!node.hasFloats(0) || !node.hasRank(0, 3, 3))
    return {};
  Shape shape = node[0].getShape();
  int64_t numAxes = llvm::size(size) - 2;
  b.require(eq(shape[0], size[0]) & eq(shape[1], numAxes) &
                eq(shape[2], numAxes + 1),
            "matrices of shape ", shape, " do not match the size ", size);
  return {makeAffineGrid(node[0].widen(), ArrayRef(size).drop_front(2),
                         node.getInt("align_corners", 0))
              .to(node[0].getElement())};
}

/// Checks an image, a matrix of regions with so many columns, and the numbers
/// of their bins. Returns false if the builder has failed.
static bool checkRegions(TensorBuilder &b, const Node &node, int64_t columns,
                         ArrayRef<int64_t> bins) {
  if (bins.size() != 2 || llvm::any_of(bins, [](int64_t count) {
        return count < 1 || count > INT32_MAX;
      }))
    b.fail("the output must have a positive height and width");
  if (node.hasFloats(0) && node.hasFloats(1) && node.hasRank(0, 4, 4) &&
      node.hasRank(1, 2, 2))
    b.require(eq(node[1].getShape()[1], columns), "a region has ", columns,
              " numbers, but ", node[1].getShape()[1], " are given");
  return !b.hasFailed();
}

static Outputs convertRoiAlign(TensorBuilder &b, const Node &node) {
  std::array<int64_t, 2> bins{node.getInt("output_height", 1),
                              node.getInt("output_width", 1)};
  int64_t samples = node.getInt("sampling_ratio", 0);
  if (samples < 0 || samples > INT32_MAX)
    b.fail("attribute 'sampling_ratio' is out of range");
  bool isCentered =
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "output_half_pixel"}) == "half_pixel" &&
      node.opset >= 16;
  if (!checkRegions(b, node, 4, bins) || !node.hasRank(2, 1, 1))
    return {};
  Tensor image = node[0].widen();
  Tensor corners =
      node[1].to(image.getElement()) * node.getFloat("spatial_scale", 1);
  Tensor batches = resolveIndices(node[2], image.getShape().front())
                       .reshape(corners.getShape().front());
  return {alignRegions(
              image, {batches, isCentered ? corners - 0.5 : corners, bins},
              samples, isCentered ? std::nullopt : std::optional<double>(1),
              node.getChoice("mode", {"avg", "max"}) == "max")
              .to(node[0].getElement())};
}

static Outputs convertMaxRoiPool(TensorBuilder &b, const Node &node) {
  SmallVector<int64_t> bins = node.getInts("pooled_shape");
  if (!checkRegions(b, node, 5, bins))
    return {};
  Tensor image = node[0].widen(), regions = node[1].to(image.getElement());
  // A float that fits no integer must not be converted.
  Tensor batches = slice(regions, 1, 0, 1).flatten();
  batches = batches.like(INT32_MAX).unless(batches < INT32_MAX,
                                           batches.atLeast(INT32_MIN));
  return {poolRegions(
              image,
              {resolveIndices(batches.to(b.getI64Type()), image.getShape()[0]),
               slice(regions, 1, 1, 4) * node.getFloat("spatial_scale", 1),
               {bins[0], bins[1]}})
              .to(node[0].getElement())};
}

void importer::addSamplingConverters(Converters &table) {
  table["AffineGrid"] = {2, convertAffineGrid};
  table["GridSample"] = {2, convertGridSample};
  table["MaxRoiPool"] = {2, convertMaxRoiPool};
  table["RoiAlign"] = {3, convertRoiAlign};
}
