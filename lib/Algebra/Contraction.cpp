//===- Contraction.cpp - An einsum on strided memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Contraction.h"

using namespace mlir;
using namespace mlir::ein;

Labels StridedTensor::getLabels() const {
  Labels labels;
  labels.reserve(axes.size());
  for (const StridedAxis &axis : axes)
    labels.push_back(axis.label);
  return labels;
}

std::optional<int64_t> StridedTensor::findStride(Label label) const {
  for (const StridedAxis &axis : axes)
    if (axis.label == label)
      return axis.stride;
  return std::nullopt;
}

void StridedTensor::sortAxes() {
  llvm::sort(axes, [](const StridedAxis &lhs, const StridedAxis &rhs) {
    return std::pair(std::abs(lhs.stride), rhs.label) >
           std::pair(std::abs(rhs.stride), lhs.label);
  });
}

std::optional<int64_t> StridedTensor::layOutDensely(ArrayRef<int64_t> extents) {
  int64_t count = 1, bytes = getInfo(element).bytes;
  for (StridedAxis &axis : llvm::reverse(axes)) {
    if (llvm::MulOverflow(bytes, extents[axis.label], bytes))
      return std::nullopt;
    axis.stride = std::exchange(count, count * extents[axis.label]);
  }
  return count;
}

bool StridedTensor::isDense(ArrayRef<int64_t> extents) const {
  int64_t count = 1;
  return llvm::all_of(llvm::reverse(axes), [&](const StridedAxis &axis) {
    return axis.stride == count &&
           !llvm::MulOverflow(count, extents[axis.label], count);
  });
}

std::pair<int64_t, int64_t>
StridedTensor::getSpan(ArrayRef<int64_t> extents) const {
  int64_t lowest = 0, highest = 0;
  for (auto [label, stride] : axes)
    (stride < 0 ? lowest : highest) += (extents[label] - 1) * stride;
  return {lowest, highest};
}

void Contraction::canonicalize(ArrayRef<int64_t> known) {
  Sizes own = std::exchange(extents, {});
  if (known.empty())
    known = own;
  // One step of a large network has only a few of its labels, so it looks them
  // up in a short list. A contraction of more operands gets a table of all
  // labels instead.
  constexpr size_t kFewOperands = 2;
  Labels seen, numbers(operands.size() > kFewOperands ? known.size() : 0, -1);
  auto renumber = [&](StridedTensor &tensor) {
    llvm::erase_if(tensor.axes,
                   [&](auto axis) { return known[axis.label] == 1; });
    tensor.sortAxes();
    for (StridedTensor::StridedAxis &axis : tensor.axes) {
      auto next = static_cast<Label>(seen.size());
      Label number =
          !numbers.empty()
              ? numbers[axis.label]
              : static_cast<Label>(llvm::find(seen, axis.label) - seen.begin());
      if (number < 0 || number == next) {
        seen.push_back(axis.label);
        extents.push_back(known[axis.label]);
        number = next;
        if (!numbers.empty())
          numbers[axis.label] = next;
      }
      axis.label = number;
    }
  };
  llvm::for_each(operands, renumber);
  renumber(result);
  llvm::erase_if(order.slices, [&](SlicedLabel slice) {
    return slice.size >= known[slice.label];
  });
  for (SlicedLabel &slice : order.slices)
    slice.label =
        static_cast<Label>(llvm::find(seen, slice.label) - seen.begin());
}

Network Contraction::getNetwork() const {
  Network network;
  network.equation.output = result.getLabels();
  for (const StridedTensor &operand : operands)
    network.equation.inputs.push_back(operand.getLabels());
  for (auto [label, extent] : llvm::enumerate(extents))
    network.extents[static_cast<Label>(label)] = static_cast<double>(extent);
  return network;
}
