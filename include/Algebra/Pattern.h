//===- Pattern.h - einops' notation for axes --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_PATTERN_H
#define EINC_ALGEBRA_PATTERN_H

#include "Algebra/Equation.h"

namespace mlir::ein {

/// A pattern as it is written, such as `b s (h d), b t (h d) -> b h s t`.
struct Pattern {
  /// A name, a number other than 1, or an ellipsis.
  struct Word {
    std::string text;
    /// Where it starts in the pattern, in characters from 1 on.
    int64_t column = 0;
    /// The value of a number.
    std::optional<int64_t> size = {};

    bool isEllipsis() const { return text == "..."; }
    /// How a message points at it.
    std::string describe() const;
  };
  /// One axis of a tensor, or all those under an ellipsis without parentheses.
  struct Group {
    std::vector<Word> words;
    bool hasParentheses = false;
  };
  using Term = std::vector<Group>;

  static Result<Pattern> parse(std::string_view text);

  std::vector<Term> inputs;
  Term output;
};

/// A pattern for operands of known ranks, with a label for each name, each
/// number and each axis under an ellipsis. The labels count from 0.
struct GroupedEquation {
  /// For each axis of a tensor, the labels that it is the product of.
  using Term = std::vector<Labels>;

  struct GroupedAxis {
    Pattern::Word word;
    /// Which of the given sizes it has.
    std::optional<size_t> given = {};
    /// Whether its extents broadcast across operands, as in an einsum. They do
    /// unless its size is stated, or it is in a group of an operand.
    bool broadcasts = true;
    bool isInOperand = false;
  };
  /// An axis of an operand. All its labels are known from earlier steps, except
  /// for the one that it may determine.
  struct ExtentRule {
    size_t operand, axis;
    std::optional<Label> unknown;
  };

  /// `sizes` has the names whose sizes are given.
  static Result<GroupedEquation> get(const Pattern &pattern,
                                     ArrayRef<int64_t> ranks,
                                     ArrayRef<std::string> sizes);

  /// The einsum on the operands once their groups are split. Its output has
  /// each label once that both the result and an operand have.
  Equation getEinsum() const;
  static Labels flatten(const Term &term);
  /// How a message points at the labels of a step.
  std::string describe(const ExtentRule &step) const;

  /// The size of each label, for operands of some shapes. `Size` is a number or
  /// a symbolic extent, `constant` makes one, and `checker` states what must
  /// hold of them.
  template <typename Size, typename Shapes, typename Checker>
  std::vector<Size> solve(const Shapes &shapes, ArrayRef<Size> given,
                          Checker &checker) const;

  std::vector<Term> inputs;
  Term output;
  std::vector<GroupedAxis> axes;
  std::vector<ExtentRule> steps;
};

template <typename Size, typename Shapes, typename Checker>
std::vector<Size> GroupedEquation::solve(const Shapes &shapes,
                                         ArrayRef<Size> given,
                                         Checker &checker) const {
  std::vector<Size> sizes;
  for (const GroupedAxis &axis : axes) {
    sizes.push_back(axis.given ? given[*axis.given]
                               : checker.constant(axis.word.size.value_or(1)));
    if (axis.given)
      checker.requireNatural(sizes.back(),
                             "the size of " + axis.word.describe() + " is ");
  }
  for (const ExtentRule &step : steps) {
    const Labels &labels = inputs[step.operand][step.axis];
    Size extent = shapes[step.operand][step.axis];
    std::vector<Size> factors;
    for (Label label : labels)
      if (label != step.unknown)
        factors.push_back(sizes[label]);
    std::string subject = describe(step) + " has extent ";
    Size known = checker.multiply(factors, subject);
    if (step.unknown)
      sizes[*step.unknown] = checker.divide(extent, known, subject);
    else if (labels.size() == 1 && axes[labels.front()].broadcasts)
      sizes[labels.front()] = checker.broadcast(extent, known, subject);
    else
      checker.requireEqual(extent, known, subject);
  }
  return sizes;
}

/// The size of each label, for operands of some shapes and the given sizes.
Result<std::vector<int64_t>> solve(const GroupedEquation &equation,
                                   ArrayRef<std::vector<int64_t>> shapes,
                                   ArrayRef<int64_t> given);

} // namespace mlir::ein

#endif // EINC_ALGEBRA_PATTERN_H
