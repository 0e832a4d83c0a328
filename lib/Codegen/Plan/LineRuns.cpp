//===- LineRuns.cpp - The cache lines of a block --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/LineRuns.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

LineRuns::LineRuns(const Operand &operand, const AxisSizes &likely)
    : operand(operand), outer(operand.getOrder()) {
  int64_t span = operand.getElementBytes();
  auto continuesRun = [&](Axis axis) {
    // A dynamic stride may turn out longer than its estimate, which would put
    // unused lines in the run. Only runs below this many bytes gain enough
    // from being longer to take that risk.
    constexpr int64_t kShortRunBytes = 8 * kLineBytes;
    return operand.getByteStride(axis) <= span + kLineBytes &&
           (operand.strides[axis].getConstant() || span < kShortRunBytes);
  };
  for (; !outer.empty() && continuesRun(outer.back()); outer.pop_back()) {
    inner.insert(inner.begin(), outer.back());
    span += operand.getByteStride(outer.back()) * (likely[outer.back()] - 1);
  }
}

int64_t LineRuns::countLines(const AxisSizes &sizes) const {
  int64_t span = 0;
  for (Axis axis : inner)
    span += operand.getByteStride(axis) * (sizes[axis] - 1);
  return static_cast<int64_t>(getVolume(sizes, outer)) * countLines(span);
}
