//===- Equation.cpp - Einsum equations ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Equation.h"
#include "Support/Limits.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <unicode/uchar.h>

using namespace mlir;
using namespace mlir::ein;

namespace {
/// One operand's subscripts as written.
struct Subscripts {
  Labels letters;
  /// The number of letters before the ellipsis, if there is one.
  std::optional<size_t> ellipsis;

  Labels expand(int64_t ellipsisRank) const {
    Labels labels = letters;
    if (ellipsis)
      for (Label axis = 1; axis <= ellipsisRank; ++axis)
        labels.insert(labels.begin() + *ellipsis, -axis);
    return labels;
  }
};

struct Syntax {
  SmallVector<Subscripts> inputs;
  Subscripts output;
};
} // namespace

template <typename... Args>
static llvm::Error fail(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

static std::string toUTF8(Label codePoint) {
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *end = bytes;
  llvm::ConvertCodePointToUTF8(codePoint, end);
  return {bytes, end};
}

std::string ein::describeLabel(Label label) {
  return "'" + (label < 0 ? "..." : toUTF8(label)) + "'";
}

static llvm::Expected<Subscripts> parseSubscripts(StringRef text) {
  Subscripts subscripts;
  while (!(text = text.ltrim()).empty()) {
    if (text.consume_front("...")) {
      if (subscripts.ellipsis)
        return fail("subscripts may have only one ellipsis");
      subscripts.ellipsis = subscripts.letters.size();
      continue;
    }
    const llvm::UTF8 *next = text.bytes_begin();
    llvm::UTF32 decoded = 0;
    if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &decoded,
                                  llvm::strictConversion) != llvm::conversionOK)
      return fail("the equation is not valid UTF-8");
    text = text.drop_front(next - text.bytes_begin());
    auto letter = static_cast<Label>(decoded);
    if (letter == '.')
      return fail("the equation has a '.' that is not part of an ellipsis");
    if (!u_isalpha(letter))
      return fail("{0} (U+{1:X-4}) in the equation is not a letter",
                  describeLabel(u_isprint(letter) ? letter : '?'), decoded);
    subscripts.letters.push_back(letter);
  }
  return subscripts;
}

static llvm::Expected<Syntax> parseSyntax(StringRef text, size_t numOperands) {
  if (text.size() > kMaxEquationBytes)
    return fail("the equation has {0} bytes, over the limit of 64 KiB",
                text.size());
  if (numOperands > kMaxOperands)
    return fail("{0} operands are over the limit of {1} operands", numOperands,
                kMaxOperands);
  if (text.count("->") > 1)
    return fail("the equation has more than one '->'");

  Syntax syntax;
  std::map<Label, int> occurrences;
  auto [inputs, output] = text.split("->");
  SmallVector<StringRef> terms;
  inputs.split(terms, ',');
  for (StringRef input : terms) {
    if (llvm::Error error =
            parseSubscripts(input).moveInto(syntax.inputs.emplace_back()))
      return error;
    for (Label letter : syntax.inputs.back().letters)
      ++occurrences[letter];
  }
  if (syntax.inputs.size() != numOperands)
    return fail(
        "the equation has subscripts for {0} operands, but there are {1}",
        syntax.inputs.size(), numOperands);

  if (!text.contains("->")) {
    syntax.output.ellipsis = 0;
    for (auto [letter, count] : occurrences)
      if (count == 1)
        syntax.output.letters.push_back(letter);
    return syntax;
  }
  if (llvm::Error error = parseSubscripts(output).moveInto(syntax.output))
    return error;
  DenseSet<Label> seen;
  for (Label letter : syntax.output.letters) {
    if (!occurrences.count(letter))
      return fail("output label {0} is in no operand", describeLabel(letter));
    if (!seen.insert(letter).second)
      return fail("output label {0} is repeated", describeLabel(letter));
  }
  return syntax;
}

llvm::Error Equation::check(StringRef text, size_t numOperands) {
  return parseSyntax(text, numOperands).takeError();
}

llvm::Expected<Equation> Equation::parse(StringRef text,
                                         ArrayRef<int64_t> ranks) {
  llvm::Expected<Syntax> syntax = parseSyntax(text, ranks.size());
  if (!syntax)
    return syntax.takeError();

  Equation equation;
  int64_t ellipsisRank = 0;
  for (auto [index, input, rank] : llvm::enumerate(syntax->inputs, ranks)) {
    int64_t unnamed = rank - static_cast<int64_t>(input.letters.size());
    if (unnamed < 0 || (unnamed > 0 && !input.ellipsis))
      return fail(
          "operand {0} has rank {1}, but its subscripts have {2} labels", index,
          rank, input.letters.size());
    ellipsisRank = std::max(ellipsisRank, unnamed);
    equation.inputs.push_back(input.expand(unnamed));
  }
  equation.output = syntax->output.expand(ellipsisRank);
  return equation;
}

Labels Equation::getLabels() const {
  llvm::SmallSetVector<Label, 16> labels(output.begin(), output.end());
  for (const Labels &input : inputs)
    labels.insert_range(input);
  return {labels.begin(), labels.end()};
}

Label Equation::getUnusedLabel() const {
  Label lowest = 0;
  for (Label label : getLabels())
    lowest = std::min(lowest, label);
  return lowest - 1;
}

std::string Equation::str() const {
  Labels labels = getLabels();
  DenseSet<Label> taken(labels.begin(), labels.end());
  DenseMap<Label, Label> letters;
  Label spare = 'a';
  for (Label label : labels) {
    while (label < 0 && (taken.contains(spare) || !u_isalpha(spare)))
      ++spare;
    letters[label] = label < 0 ? spare++ : label;
  }

  auto spell = [&](const Labels &term) {
    std::string text;
    for (Label label : term)
      text += toUTF8(letters[label]);
    return text;
  };
  return llvm::join(llvm::map_range(inputs, spell), ",") + "->" + spell(output);
}
