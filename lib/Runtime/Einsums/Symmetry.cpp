//===- Symmetry.cpp - The product of an array with itself -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Symmetry.h"
#include "Einsums/Contractor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ein;

std::optional<Symmetry> Symmetry::find(const Contractor &whole) {
  // A strip needs this many rows to repay packing its columns, and a sum this
  // many terms to take much longer than mirroring its result.
  constexpr int64_t kMinRows = 192, kMinTerms = 128;
  // With this many strips, only an eighth more than half of the work is done.
  constexpr int64_t kMaxStrips = 8;
  const Contraction &contraction = whole.getContraction();
  const std::vector<StridedTensor> &operands = contraction.operands;
  if (operands.size() != 2 || contraction.scaling == Scaling::AlphaBeta ||
      operands[0].element != operands[1].element ||
      operands[0].axes.size() != operands[1].axes.size())
    return std::nullopt;
  const Sizes &extents = contraction.extents;
  Symmetry symmetry;
  symmetry.mirrored.resize(extents.size());
  int64_t rows = 1, terms = 1, longest = 0;
  for (auto [lhs, rhs] : llvm::zip(operands[0].axes, operands[1].axes)) {
    int64_t extent = extents[lhs.label];
    bool isKept = contraction.result.findStride(lhs.label).has_value();
    if (lhs.stride != rhs.stride || extent != extents[rhs.label])
      return std::nullopt;
    symmetry.mirrored[lhs.label] = rhs.label;
    symmetry.mirrored[rhs.label] = lhs.label;
    if (lhs.label == rhs.label) {
      terms *= isKept ? 1 : extent;
      continue;
    }
    if (!isKept || !contraction.result.findStride(rhs.label) ||
        operands[1].findStride(lhs.label) || operands[0].findStride(rhs.label))
      return std::nullopt;
    rows *= extent;
    if (extent > longest)
      std::tie(longest, symmetry.cut) = std::pair(extent, lhs.label);
  }
  if (rows < 2 * kMinRows || terms < kMinTerms)
    return std::nullopt;
  int64_t least =
      std::max<int64_t>(llvm::divideCeil(kMinRows, rows / longest), 2);
  // Strips run in turn, so the last and smallest must still give each thread
  // twice the work that repays waking it.
  double leastShare =
      std::sqrt(2 * whole.getKernels().machine.rates.minCyclesPerThread *
                whole.getThreads() / whole.getCycles());
  auto width = static_cast<int64_t>(
      std::ceil(static_cast<double>(longest) *
                std::clamp(leastShare, 1.0 / kMaxStrips, 1.0)));
  symmetry.width = llvm::alignTo(width, least);
  return longest >= 2 * symmetry.width ? std::optional(symmetry) : std::nullopt;
}

MaybeError Symmetry::run(const Contractor &whole, const char *operand,
                         char *result, const ScaleFactors &factors,
                         CompilePolicy policy, Interrupt interrupt) const {
  const Contraction &contraction = whole.getContraction();
  Label across = mirrored[cut];
  auto getByteStride = [](const StridedTensor &tensor, Label label) {
    return tensor.findStride(label).value_or(0) * getInfo(tensor.element).bytes;
  };
  int64_t extent = contraction.extents[cut],
          byteStride = getByteStride(contraction.operands[0], cut),
          rowStride = getByteStride(contraction.result, cut),
          columnStride = getByteStride(contraction.result, across);
  Contraction copy{contraction.result.element,
                   contraction.extents,
                   {contraction.result},
                   contraction.result,
                   {}};
  for (StridedTensor::StridedAxis &axis : copy.result.axes)
    axis.label = mirrored[axis.label];

  // The last strip is a square on the diagonal, and takes what is left over.
  for (int64_t start = 0, end = 0; start < extent; start = end) {
    end = extent - start < 2 * width ? extent : start + width;
    auto runPart = [&](Contraction part, int64_t columns,
                       ArrayRef<const char *> from, char *to,
                       const ScaleFactors &own,
                       CompilePolicy ownPolicy) -> MaybeError {
      part.extents[cut] = end - start;
      part.extents[across] = columns;
      part.canonicalize();
      auto contractor = Contractor::get(std::move(part), whole.getKernels(),
                                        whole.getThreads());
      return contractor
                 ? (*contractor)->run(from, to, own, ownPolicy, interrupt)
                 : contractor.getError();
    };
    const char *rows = operand + start * byteStride;
    char *corner = result + start * (rowStride + columnStride);
    MaybeError error = runPart(contraction, extent - start, {rows, rows},
                               corner, factors, policy);
    const char *beside = corner + (end - start) * columnStride;
    if (!error && end < extent)
      error = runPart(copy, extent - end, beside,
                      corner + (end - start) * rowStride, ScaleFactors(),
                      CompilePolicy::Never);
    if (error)
      return error;
  }
  return std::nullopt;
}
