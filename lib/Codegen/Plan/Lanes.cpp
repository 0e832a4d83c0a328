//===- Lanes.cpp - How the lanes of a vector lie in a problem -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Lanes.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The most lanes in a vector: one for each byte of an AVX-512 register.
constexpr int64_t kMaxLanes = 64;

/// If the lanes are spread over more than this many vectors of memory, a gather
/// takes fewer instructions than loading them all and shuffling.
constexpr int64_t kMaxShuffledVectors = 8;

void Lanes::mapFields(Fields &fields) {
  fields.mapAxis("loop", axis);
  fields.mapNumber("step", step, {1, kMaxLanes});
  fields.mapAxes("folded", folded);
}

bool Lanes::check(const Problem &block, Checker &checker) {
  if (!checker.require(axis != kNoAxis || (step == 1 && folded.empty()),
                       "lanes", "needs a 'loop' to have more than one lane"))
    return false;
  foldedExtents.clear();
  int64_t used = step;
  for (Axis inner : folded) {
    std::optional<int64_t> extent = block.extents[inner].getConstant();
    if (!checker.require(inner != axis &&
                             block.isSummed[inner] == block.isSummed[axis],
                         "lanes.folded",
                         "must hold other loops than 'loop', which are summed "
                         "only if that is") ||
        !checker.require(extent > 0, "lanes.folded",
                         "needs loop " + Twine(getLoop(inner)) +
                             " to have the same static size in every block") ||
        !checker.require(extent <= kMaxLanes / used, "lanes",
                         "must be at most " + Twine(kMaxLanes)))
      return false;
    used *= foldedExtents.emplace_back(*extent);
  }
  width = static_cast<int64_t>(llvm::PowerOf2Ceil(used));
  return true;
}

Axes Lanes::dropFolded(Axes axes) const {
  llvm::erase_if(axes, [&](Axis other) { return folds(other); });
  return axes;
}

AxisSizes Lanes::getIndices(Axis of) const {
  int64_t below = getGroup(), extent = of == axis ? step : 1, period = below;
  for (auto [foldedAxis, foldedExtent] : llvm::zip(folded, foldedExtents)) {
    below /= foldedExtent;
    if (foldedAxis == of)
      std::tie(extent, period) = std::pair(foldedExtent, below);
  }
  AxisSizes indices(step * getGroup());
  for (auto [lane, index] : llvm::enumerate(indices))
    index = static_cast<int64_t>(lane) / period % extent;
  return indices;
}

std::optional<AxisSizes> Lanes::getOffsets(const Operand &operand) const {
  AxisSizes offsets(step * getGroup());
  Axes axes = folded;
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
  std::optional<AxisSizes> offsets = lanes.getOffsets(operand);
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
    lanes.folded.insert(lanes.folded.begin(), lanes.axis);
    lanes.foldedExtents.insert(lanes.foldedExtents.begin(), lanes.step);
    lanes.axis = place[-1];
  }
}
