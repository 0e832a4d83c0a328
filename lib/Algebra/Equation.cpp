//===- Equation.cpp - The subscripts of an einsum -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Equation.h"
#include "Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

#include <codecvt>
#include <iomanip>
#include <locale>
#include <unordered_map>
#include <unordered_set>

using namespace mlir;
using namespace mlir::ein;

using Term = Subscripts::Term;
using Utf8 = std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>;

static Labels expand(Term term, int64_t ellipsisRank) {
  if (term.ellipsis)
    for (Label axis = 1; axis <= ellipsisRank; ++axis)
      term.letters.insert(term.letters.begin() + *term.ellipsis, -axis);
  return std::move(term.letters);
}

/// The first code point outside ASCII, and the range that UTF-16 reserves.
constexpr char32_t kBeyondAscii = 0x80, kFirstSurrogate = 0xD800,
                   kLastSurrogate = 0xDFFF;

static bool isLabel(char32_t character) {
  return character < kBeyondAscii
             ? llvm::isAlnum(static_cast<char>(character))
             : character < kFirstSurrogate || character > kLastSurrogate;
}

std::string ein::describeLabel(Label label) {
  return "'" + (label < 0 ? "..." : Utf8("?").to_bytes(label)) + "'";
}

static Result<Term> parseTerm(std::u32string_view text) {
  Term subscripts;
  subscripts.letters.reserve(text.size());
  for (size_t index = 0; index < text.size(); ++index) {
    char32_t character = text[index];
    if (isLabel(character)) {
      subscripts.letters.push_back(static_cast<Label>(character));
    } else if (text.substr(index, 3) == U"...") {
      if (subscripts.ellipsis)
        return invalid("subscripts may have only one ellipsis");
      subscripts.ellipsis = subscripts.letters.size();
      index += 2;
    } else if (character == '.') {
      return invalid("the equation has a '.' that is not part of an ellipsis");
    } else if (auto ascii = static_cast<char>(character);
               character >= kBeyondAscii || !llvm::isSpace(ascii)) {
      bool isShown = character < kBeyondAscii && llvm::isPrint(ascii);
      return invalid(describeLabel(isShown ? ascii : '?'), " (U+", std::hex,
                     std::uppercase, std::setfill('0'), std::setw(4),
                     static_cast<Label>(character),
                     ") in the equation is not a letter or a digit");
    }
  }
  return subscripts;
}

/// Checks an explicit output, or derives the implicit one if there is none.
static MaybeError completeOutput(Subscripts &syntax, bool isExplicit) {
  Labels all;
  for (const Term &input : syntax.inputs)
    llvm::append_range(all, input.letters);
  llvm::sort(all);
  auto count = [&](const Labels &sorted, Label letter) {
    auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), letter);
    return end - first;
  };
  Labels &output = syntax.output.letters;
  if (!isExplicit) {
    syntax.output.ellipsis = 0;
    llvm::copy_if(all, std::back_inserter(output),
                  [&](Label letter) { return count(all, letter) == 1; });
    return std::nullopt;
  }
  Labels sorted = output;
  llvm::sort(sorted);
  for (Label letter : output) {
    if (count(all, letter) == 0)
      return invalid("output label ", describeLabel(letter),
                     " is in no operand");
    if (count(sorted, letter) > 1)
      return invalid("output label ", describeLabel(letter), " is repeated");
  }
  return std::nullopt;
}

Result<Subscripts> Subscripts::parse(std::string_view bytes) {
  if (bytes.size() > kMaxEquationBytes)
    return invalid("the equation has ", bytes.size(),
                   " bytes, over the limit of 64 KiB");
  Utf8 converter("", U"?");
  std::u32string decoded = converter.from_bytes(bytes.begin(), bytes.end());
  if (converter.converted() != bytes.size())
    return invalid("the equation is not valid UTF-8");
  std::u32string_view text = decoded;
  size_t arrow = text.find(U"->");
  if (arrow != text.rfind(U"->"))
    return invalid("the equation has more than one '->'");

  Subscripts syntax;
  std::u32string_view inputs = text.substr(0, arrow);
  for (size_t start = 0, end = 0; end != inputs.npos; start = end + 1) {
    end = inputs.find(',', start);
    Result<Term> input = parseTerm(inputs.substr(start, end - start));
    if (!input)
      return input.getError();
    syntax.inputs.push_back(std::move(*input));
  }
  if (arrow != text.npos) {
    Result<Term> output = parseTerm(text.substr(arrow + 2));
    if (!output)
      return output.getError();
    syntax.output = std::move(*output);
  }
  if (MaybeError error = completeOutput(syntax, arrow != text.npos))
    return *error;
  return syntax;
}

MaybeError Subscripts::checkOperandCount(size_t count) const {
  if (count > kMaxOperands)
    return invalid(count, " operands are over the limit of ", kMaxOperands,
                   " operands");
  if (inputs.size() != count)
    return invalid("the equation has subscripts for ", inputs.size(),
                   " operands, but there are ", count);
  return std::nullopt;
}

Result<Equation> Equation::parse(std::string_view text,
                                 ArrayRef<int64_t> ranks) {
  Result<Subscripts> subscripts = Subscripts::parse(text);
  return subscripts ? get(std::move(*subscripts), ranks)
                    : subscripts.getError();
}

Result<Equation> Equation::get(Subscripts subscripts, ArrayRef<int64_t> ranks) {
  if (MaybeError error = subscripts.checkOperandCount(ranks.size()))
    return *error;
  Equation equation;
  int64_t ellipsisRank = 0;
  for (auto [index, input, rank] : llvm::enumerate(subscripts.inputs, ranks)) {
    int64_t unnamed = rank - static_cast<int64_t>(input.letters.size());
    if (unnamed < 0 || (unnamed > 0 && !input.ellipsis))
      return invalid("operand ", index, " has rank ", rank,
                     ", but its subscripts have ", input.letters.size(),
                     " labels");
    ellipsisRank = std::max(ellipsisRank, unnamed);
    equation.inputs.push_back(expand(std::move(input), unnamed));
  }
  equation.output = expand(std::move(subscripts.output), ellipsisRank);
  return equation;
}

Labels Equation::getLabels() const {
  Labels labels;
  std::unordered_set<Label> seen;
  auto add = [&](const Labels &term) {
    llvm::copy_if(term, std::back_inserter(labels),
                  [&](Label label) { return seen.insert(label).second; });
  };
  add(output);
  llvm::for_each(inputs, add);
  return labels;
}

Label Equation::getUnusedLabel() const {
  Label lowest = 0;
  for (Label label : getLabels())
    lowest = std::min(lowest, label);
  return lowest - 1;
}

std::string Equation::str() const {
  // Letters beyond the alphabet start here, at the first one of Latin-1.
  constexpr Label kFirstAccented = 0xC0;
  Labels labels = getLabels();
  std::unordered_set<Label> taken(labels.begin(), labels.end());
  std::unordered_map<Label, char32_t> letters;
  Label spare = 'a' - 1;
  for (Label label : labels) {
    if (label < 0) {
      do
        spare = spare == 'z' ? kFirstAccented : spare + 1;
      while (taken.count(spare) || !isLabel(spare));
    }
    letters[label] = label < 0 ? spare : label;
  }
  std::u32string text;
  auto spell = [&](const Labels &term) {
    for (Label label : term)
      text += letters[label];
  };
  llvm::interleave(inputs, spell, [&] { text += ','; });
  text += U"->";
  spell(output);
  return Utf8("?").to_bytes(text);
}
