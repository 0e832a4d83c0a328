//===- GroupedEquation.cpp - The axes of a pattern, and their sizes -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Pattern.h"
#include "NumberChecker.h"
#include "Support/Limits.h"

#include <map>

using namespace mlir;
using namespace mlir::ein;

using Word = Pattern::Word;

static std::optional<Word> findEllipsis(const Pattern::Groups &term) {
  for (const Pattern::Group &group : term)
    if (auto found = llvm::find_if(group.words, std::mem_fn(&Word::isEllipsis));
        found != group.words.end())
      return *found;
  return std::nullopt;
}

/// Labels the axes of one tensor. Its ellipsis, if it has one, stands for
/// `spread` axes.
static GroupedEquation::GroupedLabels
labelTerm(const Pattern::Groups &term, int64_t spread,
          std::map<std::string, Label> &names,
          std::vector<GroupedEquation::GroupedAxis> &axes) {
  auto getLabel = [&](const std::string &key, const Word &word) {
    auto [entry, isNew] = names.try_emplace(key, axes.size());
    if (isNew)
      axes.push_back({word});
    return entry->second;
  };
  GroupedEquation::GroupedLabels labelled;
  for (const Pattern::Group &group : term) {
    bool isOneAxis = group.hasParentheses || group.words.empty() ||
                     !group.words.front().isEllipsis();
    labelled.resize(labelled.size() + isOneAxis);
    for (const Word &word : group.words) {
      // Each number is an axis of its own, and ellipses are aligned at their
      // ends.
      if (!word.isEllipsis())
        labelled.back().push_back(getLabel(
            word.size ? "#" + std::to_string(word.column) : word.text, word));
      for (int64_t back = word.isEllipsis() ? spread : 0; back > 0; --back)
        (isOneAxis ? labelled.back() : labelled.emplace_back())
            .push_back(getLabel("." + std::to_string(back), word));
    }
  }
  return labelled;
}

/// Orders the operands' axes so that each has at most one label that is still
/// unknown.
static MaybeError planSteps(GroupedEquation &equation) {
  using ExtentRule = GroupedEquation::ExtentRule;
  std::vector<GroupedEquation::GroupedAxis> &axes = equation.axes;
  std::vector<bool> isKnown;
  for (GroupedEquation::GroupedAxis &axis : axes) {
    isKnown.push_back(axis.given || axis.word.size);
    axis.broadcasts = !isKnown.back();
  }
  // An axis is ready to be solved once at most one of its labels is unknown.
  // Solving it may make other axes ready.
  std::vector<ExtentRule> all;
  std::vector<size_t> lacking, ready;
  std::vector<std::vector<size_t>> users(axes.size());
  for (auto [operand, term] : llvm::enumerate(equation.inputs)) {
    Labels seen = GroupedEquation::flatten(term);
    for (auto [axis, labels] : llvm::enumerate(term)) {
      for (Label label : labels) {
        axes[label].isInOperand = true;
        axes[label].broadcasts &=
            labels.size() == 1 && llvm::count(seen, label) == 1;
        users[label].push_back(all.size());
      }
      if (lacking.emplace_back(llvm::count_if(
              labels, [&](Label label) { return !isKnown[label]; })) <= 1)
        ready.push_back(all.size());
      all.push_back({operand, axis, {}});
    }
  }
  for (size_t index = 0; index < ready.size(); ++index) {
    ExtentRule &step = equation.steps.emplace_back(all[ready[index]]);
    for (Label label : equation.inputs[step.operand][step.axis]) {
      if (isKnown[label])
        continue;
      isKnown[step.unknown.emplace(label)] = true;
      for (size_t user : users[label])
        if (--lacking[user] == 1)
          ready.push_back(user);
    }
  }
  for (auto [label, axis] : llvm::enumerate(axes))
    if (!isKnown[label])
      return invalid(axis.word.describe(), " needs a size, since ",
                     axis.isInOperand ? "its group has another name without one"
                                      : "no operand has it");
  return std::nullopt;
}

Result<GroupedEquation> GroupedEquation::get(const Pattern &pattern,
                                             ArrayRef<int64_t> ranks,
                                             ArrayRef<std::string> sizes) {
  if (ranks.size() != pattern.inputs.size())
    return invalid("the pattern has ", pattern.inputs.size(),
                   " operands, but got ", ranks.size());
  GroupedEquation equation;
  std::map<std::string, Label> names;
  std::optional<int64_t> widest;
  for (auto [operand, term, rank] : llvm::enumerate(pattern.inputs, ranks)) {
    bool spreads = findEllipsis(term).has_value();
    int64_t named = llvm::size(term) - spreads;
    if (rank < named || (!spreads && rank > named) || rank > kMaxRank)
      return invalid("operand ", operand, " has rank ", rank,
                     ", but the pattern gives it ", named,
                     spreads ? " axes or more" : " axes");
    if (spreads)
      widest = std::max(widest.value_or(0), rank - named);
    equation.inputs.push_back(
        labelTerm(term, rank - named, names, equation.axes));
  }
  if (std::optional<Word> ellipsis = findEllipsis(pattern.output);
      ellipsis && !widest)
    return invalid("the result has ", ellipsis->describe(),
                   ", but no operand has one");
  equation.output =
      labelTerm(pattern.output, widest.value_or(0), names, equation.axes);
  auto isTooLong = [](const GroupedLabels &term) {
    return llvm::size(term) > kMaxRank || llvm::size(flatten(term)) > kMaxRank;
  };
  if (llvm::any_of(equation.inputs, isTooLong) || isTooLong(equation.output))
    return invalid("with its groups split, a tensor is over the limit of rank ",
                   kMaxRank);

  for (auto [index, name] : llvm::enumerate(sizes)) {
    auto found = names.find(name);
    // `names` also has made-up keys for numbers and ellipses, which a caller
    // may not give a size.
    if (found == names.end() || equation.axes[found->second].word.text != name)
      return invalid("there is a size for '", name,
                     "', which the pattern does not have");
    if (std::exchange(equation.axes[found->second].given, index))
      return invalid("there are two sizes for '", name, "'");
  }
  if (MaybeError error = planSteps(equation))
    return *error;
  return equation;
}

Labels GroupedEquation::flatten(const GroupedLabels &term) {
  Labels labels;
  for (const Labels &group : term)
    llvm::append_range(labels, group);
  return labels;
}

Equation GroupedEquation::getEinsum() const {
  Equation equation;
  for (const GroupedLabels &term : inputs)
    equation.inputs.push_back(flatten(term));
  for (Label label : flatten(output))
    if (axes[label].isInOperand && !llvm::is_contained(equation.output, label))
      equation.output.push_back(label);
  return equation;
}

std::string GroupedEquation::describe(const ExtentRule &step) const {
  std::string text = "axis " + std::to_string(step.axis) + " of operand " +
                     std::to_string(step.operand) + ", ";
  const Labels &labels = inputs[step.operand][step.axis];
  for (auto [index, label] : llvm::enumerate(labels))
    text += (index > 0 ? " times " : "") + axes[label].word.describe();
  return text + (labels.empty() ? "a unit," : ",");
}

Result<std::vector<int64_t>> ein::solve(const GroupedEquation &equation,
                                        ArrayRef<std::vector<int64_t>> shapes,
                                        ArrayRef<int64_t> given) {
  NumberChecker checker;
  std::vector<int64_t> sizes = equation.solve(shapes, given, checker), result;
  for (Label label : GroupedEquation::flatten(equation.output))
    result.push_back(std::max<int64_t>(sizes[label], 1));
  checker.multiply(result, "the result has a number of elements ");
  if (checker.error)
    return *checker.error;
  return sizes;
}
