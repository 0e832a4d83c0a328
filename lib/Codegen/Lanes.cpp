//===- Lanes.cpp - How the lanes of a vector lie in a problem -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lanes.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Beyond this many vectors, a gather is faster than loads and shuffles.
constexpr int64_t kMaxShuffledVectors = 8;

int64_t Lanes::getGroup() const {
  return llvm::product_of(llvm::make_second_range(folded), int64_t(1));
}

Sizes Lanes::getIndices(Axis of) const {
  int64_t below = getGroup(), extent = of == axis ? step : 1, period = below;
  for (auto [foldedAxis, foldedExtent] : folded) {
    below /= foldedExtent;
    if (foldedAxis == of)
      std::tie(extent, period) = std::pair(foldedExtent, below);
  }
  Sizes indices(step * getGroup());
  for (auto [lane, index] : llvm::enumerate(indices))
    index = static_cast<int64_t>(lane) / period % extent;
  return indices;
}

std::optional<Sizes> Lanes::getOffsets(const Operand &operand) const {
  Sizes offsets(step * getGroup());
  Axes axes = getFoldedAxes();
  if (step > 1)
    axes.push_back(axis);
  for (Axis of : axes) {
    std::optional<int64_t> stride = operand.strides[of].getConstant();
    if (!stride || !llvm::isInt<48>(*stride))
      return std::nullopt;
    for (auto [offset, index] : llvm::zip(offsets, getIndices(of)))
      offset += index * *stride;
  }
  return offsets;
}

bool codegen::hasUnitStride(const Operand &operand, Axis axis) {
  Interval range = operand.offset.getPool().getRange(operand.strides[axis]);
  return range.lower >= 0 && range.upper == 1;
}

Access codegen::getAccess(const Operand &operand, const Lanes &lanes) {
  std::optional<Sizes> offsets = lanes.getOffsets(operand);
  if (!offsets)
    return lanes.folded.empty() && hasUnitStride(operand, lanes.axis)
               ? Access::UniformOrContiguous
               : Access::Gathered;
  auto [least, greatest] =
      std::minmax_element(offsets->begin(), offsets->end());
  if (*least == *greatest)
    return Access::Uniform;
  if (llvm::equal(*offsets, llvm::seq<int64_t>(llvm::size(*offsets))))
    return Access::Contiguous;
  return *least >= 0 && *greatest <
                            std::min(kMaxShuffledVectors, lanes.width / 2 + 1) *
                                lanes.width
             ? Access::Shuffled
             : Access::Gathered;
}

static double getCyclesPerPart(const Operand &operand, const Lanes &lanes) {
  switch (getAccess(operand, lanes)) {
  case Access::Uniform:
    return 0.5;
  case Access::Contiguous:
    return 1;
  case Access::UniformOrContiguous:
    return 2;
  case Access::Shuffled: {
    Sizes offsets = lanes.getOffsets(operand).value_or(Sizes{0});
    int64_t vectors = *llvm::max_element(offsets) / lanes.width + 1;
    return 0.5 + 1.5 * static_cast<double>(vectors);
  }
  case Access::Gathered:
    break;
  }
  return 4 + 2 * static_cast<double>(lanes.width);
}

double codegen::getLoadCycles(const Operand &operand, const Lanes &lanes) {
  if (!operand.buffer)
    return 1;
  return getCyclesPerPart(operand, lanes) *
         static_cast<double>(getNumParts(operand.getElementType()));
}

double codegen::getStoreCycles(const Operand &operand, const Lanes &lanes) {
  Access access = getAccess(operand, lanes);
  double cycles = access == Access::Uniform || access == Access::Contiguous
                      ? 1.5
                      : 4 + 4 * static_cast<double>(lanes.width);
  return cycles * static_cast<double>(getNumParts(operand.getElementType()));
}

SmallVector<Lanes> codegen::getLaneChoices(const Problem &problem,
                                           const Operand &guide, Axis axis,
                                           int64_t maxWidth) {
  SmallVector<Lanes> choices;
  Axes order = guide.getOrder();
  for (Lanes lanes = Lanes::along(axis, maxWidth);;) {
    std::optional<int64_t> extent = problem.extents[lanes.axis].getConstant();
    int64_t group = lanes.getGroup();
    lanes.step =
        std::clamp<int64_t>(extent.value_or(maxWidth), 1, maxWidth / group);
    lanes.width = static_cast<int64_t>(llvm::PowerOf2Ceil(lanes.step * group));
    choices.push_back(lanes);

    auto *place = llvm::find(order, lanes.axis);
    if (extent != lanes.step || 2 * lanes.step * group > maxWidth ||
        place == order.end() || place == order.begin() ||
        problem.isSummed[place[-1]] != problem.isSummed[axis])
      return choices;
    lanes.folded.insert(lanes.folded.begin(), {lanes.axis, lanes.step});
    lanes.axis = place[-1];
  }
}
