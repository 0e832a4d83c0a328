//===- Pattern.cpp - einops' notation for axes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Pattern.h"
#include "Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace mlir;
using namespace mlir::ein;

using Word = Pattern::Word;

std::string Word::describe() const {
  return "'" + text + "' (column " + std::to_string(column) + ")";
}

static bool isNameByte(char byte) {
  return llvm::isAlnum(byte) || byte == '_' || !llvm::isASCII(byte);
}

namespace {
class PatternParser {
public:
  explicit PatternParser(std::string_view text) : rest(text) {}

  Result<Pattern> parse();

private:
  void advance(size_t bytes);
  /// Skips any white space, and then the token if it follows.
  bool consume(std::string_view token);
  template <typename... Parts>
  Error fail(const Parts &...parts) const {
    return invalid(parts..., " at column ", column, " of the pattern");
  }
  MaybeError parseWord(Pattern::Group &group, bool &hasEllipsis);
  MaybeError parseTerm(Pattern::Groups &term, bool isOutput);

  std::string_view rest;
  int64_t column = 1;
};
} // namespace

void PatternParser::advance(size_t bytes) {
  // In UTF-8, each byte of a character but its first has these two top bits.
  constexpr unsigned char kMask = 0xC0, kContinues = 0x80;
  column += llvm::count_if(rest.substr(0, bytes), [](char byte) {
    return (byte & kMask) != kContinues;
  });
  rest.remove_prefix(bytes);
}

bool PatternParser::consume(std::string_view token) {
  advance(llvm::find_if_not(rest, llvm::isSpace) - rest.begin());
  if (rest.substr(0, token.size()) != token)
    return false;
  advance(token.size());
  return true;
}

MaybeError PatternParser::parseWord(Pattern::Group &group, bool &hasEllipsis) {
  consume("");
  Word word{"...", column};
  if (consume("...") || consume("\u2026")) {
    if (std::exchange(hasEllipsis, true))
      return invalid("a term may have one ellipsis, but has another: ",
                     word.describe());
    group.words.push_back(word);
    return std::nullopt;
  }
  word.text =
      rest.substr(0, llvm::find_if_not(rest, isNameByte) - rest.begin());
  if (word.text.empty())
    return fail(group.hasParentheses ? "expected a name, a number or ')'"
                                     : "expected a name, a number or '('");
  if (llvm::isDigit(word.text.front())) {
    const char *end = word.text.data() + word.text.size();
    if (auto [stop, fault] =
            std::from_chars(word.text.data(), end, word.size.emplace());
        stop != end || fault != std::errc() || word.size == 0)
      return invalid(word.describe(),
                     " is neither a name nor a positive number");
  }
  advance(word.text.size());
  if (word.size != 1)
    group.words.push_back(word);
  return std::nullopt;
}

MaybeError PatternParser::parseTerm(Pattern::Groups &term, bool isOutput) {
  int64_t words = 0;
  for (bool hasEllipsis = false; consume("") && !rest.empty() &&
                                 rest.front() != ',' && rest.front() != '-';) {
    Pattern::Group &group = term.emplace_back();
    group.hasParentheses = consume("(");
    for (bool isFirst = true; group.hasParentheses ? !consume(")") : isFirst;
         isFirst = false)
      if (MaybeError error = parseWord(group, hasEllipsis))
        return error;
    for (const Word &word : group.words) {
      words += !word.isEllipsis();
      if (word.isEllipsis() && group.hasParentheses && !isOutput)
        return invalid("an operand's group cannot hold ", word.describe());
    }
    if (words > kMaxRank || llvm::size(term) - hasEllipsis > kMaxRank)
      return fail("a term is over the limit of rank ", kMaxRank);
  }
  return std::nullopt;
}

Result<Pattern> PatternParser::parse() {
  if (rest.size() > kMaxEquationBytes)
    return invalid("a pattern of ", rest.size(), " bytes is over the limit of ",
                   kMaxEquationBytes, " bytes");
  Pattern pattern;
  do {
    if (pattern.inputs.size() == kMaxOperands)
      return invalid("the pattern is over the limit of ", kMaxOperands,
                     " operands");
    if (MaybeError error =
            parseTerm(pattern.inputs.emplace_back(), /*isOutput=*/false))
      return *error;
  } while (consume(","));
  if (!consume("->"))
    return fail("expected '->'");
  if (MaybeError error = parseTerm(pattern.output, /*isOutput=*/true))
    return *error;
  if (!rest.empty())
    return fail("expected the end");
  return pattern;
}

Result<Pattern> Pattern::parse(std::string_view text) {
  return PatternParser(text).parse();
}
