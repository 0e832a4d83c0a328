//===- Windows.cpp - ONNX's convolutions and pools ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Windows.h"
#include "Layers/Normalization.h"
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

/// Reads the window, whose size is that of any weights. `getPadding` gives the
/// whole padding of an axis, if that is to be found automatically.
static WindowAxes
getWindow(TensorBuilder &b, const Node &node,
          function_ref<Extent(size_t, const WindowAxis &, Extent)> getPadding) {
  Shape image = node[0].getShape();
  size_t axes = image.size() - 2;
  if (!node[1] && !node.has("kernel_shape"))
    b.fail("attribute 'kernel_shape' is missing");
  auto sizes = getNumbers(b, node, "kernel_shape", axes, 1),
       strides = getNumbers(b, node, "strides", axes, 1),
       dilations = getNumbers(b, node, "dilations", axes, 1),
       pads = getNumbers(b, node, "pads", 2 * axes, 0);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  WindowAxes window;
  for (size_t index = 0; index < axes; ++index) {
    WindowAxis axis{node[1] ? node[1].getShape()[index + 2]
                            : b.constant(sizes[index]),
                    strides[index], dilations[index],
                    b.constant(mode == "VALID" ? 0 : pads[index]),
                    b.constant(mode == "VALID" ? 0 : pads[axes + index])};
    b.require(gt(axis.size, 0), "the kernel is empty");
    if (mode.starts_with("SAME") || node.has("output_shape")) {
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
  Tensor y;
  if (IsTransposed) {
    auto added = getNumbers(b, node, "output_padding", rank - 2, 0),
         wanted = getNumbers(b, node, "output_shape", rank - 2, 0);
    WindowAxes window = getWindow(
        b, node, [&](size_t index, const WindowAxis &axis, Extent extent) {
          return (extent - 1) * axis.stride + added[index] + axis.getSpan() -
                 (node.has("output_shape") ? b.constant(wanted[index])
                                           : extent * axis.stride);
        });
    for (auto [axis, count] : llvm::zip(window, added))
      axis.end = axis.end - count;
    y = convolveTransposed(node[0], node[1], window, groups);
  } else {
    y = convolve(node[0], node[1], getWindow(b, node, getSamePadding), groups);
  }
  if (node[2])
    y = y + node[2].widen().reshape(y.getShape()[1]).along(1, rank);
  return {y.to(node[0].getElement())};
}

static Outputs convertMaxPool(TensorBuilder &b, const Node &node) {
  if (node.getNumOutputs() > 1)
    b.fail("the second output, of int64 indices in 'storage_order', is not "
           "supported");
  if (!node.hasRank(0, 3, kMaxRank / 4))
    return {};
  return {poolMaximum(node[0], getWindow(b, node, getSamePadding),
                      node.getInt("ceil_mode", 0))};
}

static Outputs convertAveragePool(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 3, kMaxRank / 4))
    return {};
  return {poolAverage(node[0].widen(), getWindow(b, node, getSamePadding),
                      node.getInt("ceil_mode", 0),
                      node.getInt("count_include_pad", 0))
              .to(node[0].getElement())};
}

static Outputs convertGlobalAveragePool(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  return {mean(node[0].widen(), 2, node[0].getRank()).to(node[0].getElement())};
}

void importer::addWindowConverters(Converters &table) {
  table["AveragePool"] = {1, convertAveragePool};
  table["Conv"] = {2, convertConv</*IsTransposed=*/false>};
  table["ConvTranspose"] = {2, convertConv</*IsTransposed=*/true>};
  table["GlobalAveragePool"] = {1, convertGlobalAveragePool, /*firstOpset=*/1};
  table["MaxPool"] = {1, convertMaxPool};
}
