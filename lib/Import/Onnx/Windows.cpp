//===- Windows.cpp - ONNX's convolutions and pools ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Windows.h"
#include "Layers/Normalization.h"
#include "Layers/Sampling.h"
#include "Layers/WindowPlaces.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using WindowAxes = SmallVector<WindowAxis>;

/// An attribute that lists so many numbers, each of which is `least` by
/// default.
static SmallVector<int64_t> getNumbers(TensorBuilder &b, const Node &node,
                                       StringRef name, size_t count,
                                       int64_t least) {
  SmallVector<int64_t> numbers = node.getInts(name), defaults(count, least);
  if (numbers.empty())
    return defaults;
  if (numbers.size() == count && llvm::all_of(numbers, [&](int64_t number) {
        return least <= number && number <= INT32_MAX;
      }))
    return numbers;
  b.fail("attribute '" + name + "' must list " + Twine(count) +
         " numbers from " + Twine(least) + " to " + Twine(INT32_MAX));
  return defaults;
}

/// The sizes of a pool's window.
static Shape getKernelShape(TensorBuilder &b, const Node &node) {
  if (!node.has("kernel_shape"))
    b.fail("attribute 'kernel_shape' is missing");
  return llvm::map_to_vector<4>(
      getNumbers(b, node, "kernel_shape", node[0].getRank() - 2, 1),
      [&](int64_t size) { return b.constant(size); });
}

/// The sizes of a convolution's window, which are those of its weights.
static Shape getFilterSizes(const Node &node) {
  Shape weights = node[1].getShape();
  return Shape(ArrayRef(weights).drop_front(2));
}

/// Reads how a window of some sizes slides. `getPadding` gives the whole
/// padding of an axis of the first input, if that is to be found automatically.
static WindowAxes getWindow(
    TensorBuilder &b, const Node &node, ArrayRef<Extent> sizes,
    function_ref<Extent(size_t, const WindowAxis &, Extent)> getPadding = {}) {
  Shape image = node[0].getShape();
  size_t axes = sizes.size();
  auto strides = getNumbers(b, node, "strides", axes, 1),
       dilations = getNumbers(b, node, "dilations", axes, 1),
       pads = getNumbers(b, node, "pads", 2 * axes, 0);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  WindowAxes window;
  for (size_t index = 0; index < axes; ++index) {
    WindowAxis axis{sizes[index], strides[index], dilations[index],
                    b.constant(mode == "VALID" ? 0 : pads[index]),
                    b.constant(mode == "VALID" ? 0 : pads[axes + index])};
    b.require(gt(axis.size, 0), "the kernel is empty");
    if (getPadding && (mode.starts_with("SAME") || node.has("output_shape"))) {
      Extent total = getPadding(index, axis, image[index + 2]),
             half = maxOf(total, 0) / 2;
      axis.start = mode == "SAME_UPPER" ? half : maxOf(total, 0) - half;
      axis.end = total - axis.start;
    }
    window.push_back(axis);
  }
  return window;
}

/// The padding with which the result's extent is the input's over the stride.
static Extent getSamePadding(size_t, const WindowAxis &axis, Extent extent) {
  return maxOf((ceilDiv(extent, axis.stride) - 1) * axis.stride +
                   axis.getSpan() - extent,
               0);
}

template <bool IsTransposed>
static Outputs convertConv(TensorBuilder &b, const Node &node) {
  int64_t rank = node[0].getRank(), groups = node.getInt("group", 1);
  if (groups < 1 || groups > INT32_MAX)
    b.fail("attribute 'group' must be positive");
  // ConvInteger is converted as a Conv of its distances from the zero points.
  bool isExact = !IsTransposed && node[0].getElement().isInteger(32) &&
                 node[1].getElement().isInteger(32);
  if ((!isExact && !node.hasFloats(0)) || !node.hasRank(0, 3, kMaxRank / 4) ||
      !node.hasRank(1, rank, rank))
    return {};
  Shape sizes = getFilterSizes(node);
  Tensor y;
  if (IsTransposed) {
    auto added = getNumbers(b, node, "output_padding", rank - 2, 0),
         wanted = getNumbers(b, node, "output_shape", rank - 2, 0);
    WindowAxes window =
        getWindow(b, node, sizes,
                  [&](size_t index, const WindowAxis &axis, Extent extent) {
                    return (extent - 1) * axis.stride + added[index] +
                           axis.getSpan() -
                           (node.has("output_shape") ? b.constant(wanted[index])
                                                     : extent * axis.stride);
                  });
    for (auto [axis, count] : llvm::zip(window, added))
      axis.end = axis.end - count;
    y = convolveTransposed(node[0], node[1], window, groups);
  } else {
    y = convolve(node[0], node[1], getWindow(b, node, sizes, getSamePadding),
                 groups);
  }
  if (node[2])
    y = y + node[2].widen().reshape(y.getShape()[1]).along(1, rank);
  return {y.to(node[0].getElement())};
}

static Outputs convertDeformConv(TensorBuilder &b, const Node &node) {
  int64_t rank = node[0].getRank(), groups = node.getInt("group", 1),
          offsetGroups = node.getInt("offset_group", 1);
  if (std::min(groups, offsetGroups) < 1 ||
      std::max(groups, offsetGroups) > INT32_MAX)
    b.fail("attributes 'group' and 'offset_group' must be positive");
  if (!node.hasFloats(0) || !node.hasRank(0, 3, kMaxRank / 4) ||
      !node.hasRank(1, rank, rank) || !node.hasRank(2, rank, rank) ||
      !node.hasRank(4, rank, rank))
    return {};
  Tensor y = convolveDeformed(node[0].widen(), node[1].widen(), node[2].widen(),
                              node[4] ? node[4].widen() : Tensor(),
                              getWindow(b, node, getFilterSizes(node)), groups,
                              offsetGroups);
  if (node[3])
    y = y + node[3].widen().reshape(y.getShape()[1]).along(1, rank);
  return {y.to(node[0].getElement())};
}

static WindowAxes getPoolWindow(TensorBuilder &b, const Node &node) {
  return getWindow(b, node, getKernelShape(b, node), getSamePadding);
}

static Outputs convertMaxPool(TensorBuilder &b, const Node &node) {
  if (!node.hasRank(0, 3, kMaxRank / 4))
    return {};
  WindowAxes window = getPoolWindow(b, node);
  Tensor y = poolMaximum(node[0], window, node.getInt("ceil_mode", 0));
  if (node.getNumOutputs() < 2 || b.hasFailed())
    return {y};
  return {y, locateMaxima(node[0], window, y.getShape(),
                          node.getInt("storage_order", 0))};
}

static Outputs convertMaxUnpool(TensorBuilder &b, const Node &node) {
  if (!node.hasRank(0, 3, kMaxRank / 4))
    return {};
  Shape shape = node[0].getShape();
  WindowAxes window = getWindow(b, node, getKernelShape(b, node));
  for (auto [extent, axis] : llvm::zip(llvm::drop_begin(shape, 2), window))
    extent = (extent - 1) * axis.stride + axis.size - axis.start - axis.end;
  if (node[2])
    shape = b.getKnownIntegers(node[2]).value_or(Shape());
  if (llvm::size(shape) != node[0].getRank()) {
    b.fail("'output_shape' must have an extent for each axis, and come from "
           "constants and shapes");
    return {};
  }
  return {unpool(node[0], node[1], shape)};
}

static Outputs convertCol2Im(TensorBuilder &b, const Node &node) {
  Shape space = b.getIntegers(node[1]), sizes = b.getIntegers(node[2]);
  if (space.size() != sizes.size() || space.empty())
    b.fail("the image and the blocks must have one number of axes");
  if (!node.hasRank(0, 3, 3))
    return {};
  WindowAxes window = getWindow(b, node, sizes);
  if (b.hasFailed())
    return {};
  return {
      addUpWindows(node[0].widen(), window, space).to(node[0].getElement())};
}

static Outputs convertLpPool(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 3, kMaxRank / 4))
    return {};
  auto sum = [&](Tensor terms) {
    return poolSum(terms, getPoolWindow(b, node), node.getInt("ceil_mode", 0));
  };
  return {takeNorm(node[0].widen(), node.getInt("p", 2), sum)
              .to(node[0].getElement())};
}

static Outputs convertAveragePool(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 3, kMaxRank / 4))
    return {};
  return {poolAverage(node[0].widen(), getPoolWindow(b, node),
                      node.getInt("ceil_mode", 0),
                      node.getInt("count_include_pad", 0))
              .to(node[0].getElement())};
}

static Outputs convertGlobalAveragePool(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  return {mean(node[0].widen(), 2, node[0].getRank()).to(node[0].getElement())};
}

static Outputs convertGlobalLpPool(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  auto sum = [](Tensor terms) {
    return terms.reduce(arith::AtomicRMWKind::addf, 2, terms.getRank());
  };
  return {takeNorm(node[0].widen(), node.getInt("p", 2), sum)
              .to(node[0].getElement())};
}

static Outputs convertGlobalMaxPool(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  return {node[0]
              .widen()
              .reduce(arith::AtomicRMWKind::maximumf, 2, node[0].getRank())
              .to(node[0].getElement())};
}

void importer::addWindowConverters(Converters &table) {
  table["AveragePool"] = {1, convertAveragePool};
  table["Col2Im"] = {3, convertCol2Im};
  table["Conv"] = {2, convertConv</*IsTransposed=*/false>};
  table["ConvTranspose"] = {2, convertConv</*IsTransposed=*/true>};
  table["DeformConv"] = {3, convertDeformConv};
  table["GlobalAveragePool"] = {1, convertGlobalAveragePool, /*firstOpset=*/1};
  table["GlobalLpPool"] = {1, convertGlobalLpPool, /*firstOpset=*/2};
  table["GlobalMaxPool"] = {1, convertGlobalMaxPool, /*firstOpset=*/1};
  table["LpPool"] = {1, convertLpPool};
  table["MaxPool"] = Converter{1, convertMaxPool}.ordered().withIndicesFrom(1);
  table["MaxUnpool"] = {2, convertMaxUnpool};
}
