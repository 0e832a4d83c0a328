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
    /// Returns the word and its column, for an error message.
    std::string describe() const;
  };
  /// One axis of a tensor, or all those under an ellipsis without parentheses.
  struct Group {
    std::vector<Word> words;
    bool hasParentheses = false;
  };
  /// The axes of one operand, or of the result.
  using Groups = std::vector<Group>;

  static Result<Pattern> parse(std::string_view text);

  std::vector<Groups> inputs;
  Groups output;
};

/// A pattern for operands of known ranks, with a label for each name, each
/// number and each axis under an ellipsis. The labels count from 0.
struct GroupedEquation {
  /// For each axis of a tensor, the labels that it is the product of.
  using GroupedLabels = std::vector<Labels>;

  struct GroupedAxis {
    Pattern::Word word;
    /// The position of its size among those that the caller gives, if any.
    std::optional<size_t> given = {};
    /// Whether its extents broadcast across operands, as in an einsum. They do
    /// unless its size is stated, or it is in a group of an operand.
    bool broadcasts = true;
    bool isInOperand = false;
  };
  /// States that the extent of an operand's axis is the product of its labels'
  /// sizes. Earlier rules have determined all those sizes, except for that of
  /// `unknown`, which this rule determines.
  struct ExtentRule {
    size_t operand, axis;
    std::optional<Label> unknown;
  };

  /// Labels a pattern for operands of these ranks. `sizes` lists the names
  /// whose sizes the caller will give.
  static Result<GroupedEquation> get(const Pattern &pattern,
                                     ArrayRef<int64_t> ranks,
                                     ArrayRef<std::string> sizes);

  /// Returns the einsum on the operands once their groups are split. Its output
  /// lists, without repeats, the result's labels that an operand has.
  Equation getEinsum() const;
  static Labels flatten(const GroupedLabels &term);
  /// Names a rule's axis and its labels, for an error message.
  std::string describe(const ExtentRule &step) const;

  /// Returns the size of each label, for operands of these shapes. `Size` is a
  /// number or a symbolic extent. `checker` does the arithmetic on that type,
  /// and records the conditions that must hold.
  template <typename Size, typename Shapes, typename Checker>
  std::vector<Size> solve(const Shapes &shapes, ArrayRef<Size> given,
                          Checker &checker) const;

  std::vector<GroupedLabels> inputs;
  GroupedLabels output;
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
      sizes[labels.front()] =
          checker.broadcast(known, extent, subject, extent, ", not ", known);
    else
      checker.requireEqual(extent, known, subject, extent, ", not ", known);
  }
  return sizes;
}

/// Returns the size of each label, for operands of these shapes and the given
/// sizes.
Result<std::vector<int64_t>> solve(const GroupedEquation &equation,
                                   ArrayRef<std::vector<int64_t>> shapes,
                                   ArrayRef<int64_t> given);

} // namespace mlir::ein

#endif // EINC_ALGEBRA_PATTERN_H
