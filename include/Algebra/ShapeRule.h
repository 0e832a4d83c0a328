//===- ShapeRule.h - The extents of an einsum's labels ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_SHAPERULE_H
#define EINC_ALGEBRA_SHAPERULE_H

#include "Algebra/Equation.h"

#include <unordered_map>

namespace mlir::ein {

/// A part of a message that quotes a label. It costs nothing unless the message
/// is built.
struct QuotedLabel {
  template <typename Stream>
  friend Stream &operator<<(Stream &stream, QuotedLabel quoted) {
    stream << describeLabel(quoted.label);
    return stream;
  }

  Label label;
};

/// Fills the map `extents` with the extent of each label, for operands of these
/// shapes. An extent of 1 broadcasts across operands, but not inside a
/// diagonal.
///
/// The extents are numbers or symbolic ones. `checker` records what must hold
/// of them, and its two methods end in the parts of the message for a mismatch:
/// `requireEqual(lhs, rhs, ...)`, and `broadcast(lhs, rhs, ...)`, which returns
/// the extent that both stretch to.
template <typename Shapes, typename Map, typename Checker>
void matchExtents(ArrayRef<Labels> inputs, const Shapes &shapes, Map &extents,
                  Checker &checker) {
  for (auto [index, labels, shape] : llvm::enumerate(inputs, shapes)) {
    auto operand = static_cast<int64_t>(index);
    for (auto [axis, label, extent] : llvm::enumerate(labels, shape)) {
      size_t first = llvm::find(labels, label) - labels.begin();
      if (first != axis) {
        checker.requireEqual(extent, shape[first], "label ", QuotedLabel{label},
                             " has extents ", shape[first], " and ", extent,
                             " in the diagonal of operand ", operand);
        continue;
      }
      auto &known = extents.try_emplace(label, extent).first->second;
      known = checker.broadcast(known, extent, "label ", QuotedLabel{label},
                                " has extent ", extent, " in operand ", operand,
                                ", but ", known, " in an earlier one");
    }
  }
}

using LabelExtents = std::unordered_map<Label, int64_t>;

/// Applies that rule to shapes that are numbers.
Result<LabelExtents> findExtents(ArrayRef<Labels> inputs,
                                 ArrayRef<ArrayRef<int64_t>> shapes);

} // namespace mlir::ein

#endif // EINC_ALGEBRA_SHAPERULE_H
