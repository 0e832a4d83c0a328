//===- Description.cpp - Parts of plans, in words -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families/Description.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

std::string codegen::nameLoop(const Problem &problem, Axis axis) {
  if (axis == kNoAxis)
    return "none";
  return (problem.isSummed[axis] ? "k" : "d") + std::to_string(getLoop(axis));
}

std::string codegen::describeLoops(const Problem &problem,
                                   const AxisSizes &blocks) {
  std::string text = "loops";
  for (Axis axis : problem.getAxes()) {
    std::optional<int64_t> extent = problem.extents[axis].getConstant();
    text += ' ' + nameLoop(problem, axis) + '=' +
            (extent ? std::to_string(*extent) : "?");
    if (blocks[axis] < extent.value_or(kWhole))
      text += '/' + std::to_string(blocks[axis]);
  }
  return text;
}

std::string codegen::describeLanes(const Problem &problem, const Lanes &lanes) {
  std::string text = std::to_string(lanes.step * lanes.getGroup()) +
                     " lanes along " + nameLoop(problem, lanes.axis);
  for (Axis axis : lanes.folded)
    text += ',' + nameLoop(problem, axis);
  return text;
}
