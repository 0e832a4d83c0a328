//===- Equation.h - The subscripts of an einsum -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_EQUATION_H
#define EINC_ALGEBRA_EQUATION_H

#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// A character's code point, or a negative number: -1 is the last axis under an
/// ellipsis, -2 the one before it, and so on.
using Label = int32_t;
using Labels = std::vector<Label>;

/// An equation as it is written, before the operands' ranks are known.
struct Subscripts {
  struct Term {
    Labels letters;
    /// The number of letters before the ellipsis, if there is one.
    std::optional<size_t> ellipsis;
  };
  std::vector<Term> inputs;
  /// If the text has no `->`, this is the output that NumPy's rule implies.
  Term output;

  static Result<Subscripts> parse(std::string_view text);
  MaybeError checkOperandCount(size_t count) const;
};

/// An equation with one label for each axis of its operands and its result.
struct Equation {
  std::vector<Labels> inputs;
  Labels output;

  /// Expands the ellipses for operands of these ranks.
  static Result<Equation> get(Subscripts subscripts, ArrayRef<int64_t> ranks);
  static Result<Equation> parse(std::string_view text, ArrayRef<int64_t> ranks);

  /// Returns the output's labels, then the summed ones in order of appearance.
  Labels getLabels() const;
  /// Returns a negative label that the equation does not use.
  Label getUnusedLabel() const;
  /// Returns the equation as text, with its `->`. A label that is a character
  /// is kept, and each negative one gets an unused letter.
  std::string str() const;
};

/// Quotes a label for an error message, as `'i'` or `'...'`.
std::string describeLabel(Label label);

} // namespace mlir::ein

#endif // EINC_ALGEBRA_EQUATION_H
