//===- Equation.h - The subscripts of an einsum -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_EQUATION_H
#define EINC_SUPPORT_EQUATION_H

#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// A character's code point, or a negative number: -1 is the last axis under an
/// ellipsis, -2 the one before it, and so on.
using Label = int32_t;
using Labels = std::vector<Label>;

/// An equation with one label for each axis of its operands and its result.
struct Equation {
  std::vector<Labels> inputs;
  Labels output;

  /// Checks all that can be checked without knowing the operands' ranks.
  static MaybeError check(std::string_view text, size_t numOperands);
  /// Expands ellipses and an implicit output for operands of these ranks.
  static Result<Equation> parse(std::string_view text, ArrayRef<int64_t> ranks);

  /// The output's labels, then the summed ones in order of appearance.
  Labels getLabels() const;
  /// A label that the equation does not use.
  Label getUnusedLabel() const;
  /// Explicit text. Characters are kept, and other labels get unused letters.
  std::string str() const;
};

/// How a message names a label: `'i'`, or `'...'`.
std::string describeLabel(Label label);

} // namespace mlir::ein

#endif // EINC_SUPPORT_EQUATION_H
