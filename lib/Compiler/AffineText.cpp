//===- AffineText.cpp - Affine expressions that MLIR misreads -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Affine expressions occur in attributes and in the syntax of many ops. So the
// scanner knows nothing of the rest of a program: it builds whatever looks like
// an expression, with the operators that MLIR's parser uses, and watches what
// each addition gives. Once MLIR is mended, it finds nothing.
//
//===----------------------------------------------------------------------===//

#include "Compiler/AffineText.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// Each method that reads gives null where the text holds no expression.
class AffineScanner {
public:
  explicit AffineScanner(StringRef text) : rest(text) { advance(); }

  /// Returns the sign of the first sum that is misread, or null.
  const char *findMisreadSum();

private:
  /// Moves to the next token, and returns the one that it leaves.
  StringRef advance();
  bool consume(StringRef wanted) {
    return token == wanted && !advance().empty();
  }
  AffineExpr getVariable(StringRef name, bool isSymbol);
  AffineExpr readOperand();
  AffineExpr readProduct();
  AffineExpr readSum();

  MLIRContext context{MLIRContext::Threading::DISABLED};
  StringRef token, previous, rest;
  /// The names that the current map or set declares as symbols.
  llvm::StringSet<> symbols;
  llvm::StringMap<unsigned> positions;
  int depth = 0;
  const char *misread = nullptr;
};
} // namespace

static bool isInName(char letter) {
  return llvm::isAlnum(letter) || StringRef("_$.%#").contains(letter);
}

StringRef AffineScanner::advance() {
  for (rest = rest.ltrim(); rest.starts_with("//"); rest = rest.ltrim())
    rest = rest.split('\n').second;
  size_t length = std::max<size_t>(rest.take_while(isInName).size(), 1);
  if (rest.starts_with('"')) {
    for (; length < rest.size() && rest[length] != '"'; ++length)
      length += rest[length] == '\\';
    ++length;
  }
  previous = std::exchange(token, rest.take_front(length));
  rest = rest.substr(length);
  return previous;
}

AffineExpr AffineScanner::getVariable(StringRef name, bool isSymbol) {
  unsigned position =
      positions.try_emplace(name, positions.size()).first->second;
  return isSymbol ? getAffineSymbolExpr(position, &context)
                  : getAffineDimExpr(position, &context);
}

AffineExpr AffineScanner::readOperand() {
  // So many levels are far more than any expression has, and fit any stack.
  constexpr int kMaxDepth = 256;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (token.empty() || depth > kMaxDepth)
    return {};
  if (consume("-")) {
    AffineExpr operand = readOperand();
    return operand ? -operand : operand;
  }
  if (consume("(")) {
    AffineExpr sum = readSum();
    return sum && consume(")") ? sum : AffineExpr();
  }
  if (!isInName(token.front()))
    return {};
  StringRef name = advance();
  if (int64_t number = 0;
      !name.getAsInteger(name.starts_with("0x") ? 0 : 10, number))
    return getAffineConstantExpr(number, &context);
  if (name != "symbol" || !consume("("))
    return getVariable(name, symbols.contains(name));
  name = advance();
  return consume(")") ? getVariable(name, /*isSymbol=*/true) : AffineExpr();
}

AffineExpr AffineScanner::readProduct() {
  AffineExpr lhs = readOperand();
  while (lhs &&
         llvm::is_contained({"*", "floordiv", "ceildiv", "mod"}, token)) {
    StringRef name = advance();
    AffineExpr rhs = readOperand();
    lhs = !rhs                 ? rhs
          : name == "*"        ? lhs * rhs
          : name == "floordiv" ? lhs.floorDiv(rhs)
          : name == "ceildiv"  ? lhs.ceilDiv(rhs)
                               : lhs % rhs;
  }
  return lhs;
}

/// The fault is that MLIR takes `x + -1` for `x * -1` when it adds that.
static bool isMisread(AffineExpr lhs, AffineExpr rhs) {
  auto sum = dyn_cast<AffineBinaryOpExpr>(rhs);
  return sum && sum.getKind() == AffineExprKind::Add && sum.getRHS() == -1 &&
         lhs + rhs == lhs - sum.getLHS();
}

AffineExpr AffineScanner::readSum() {
  AffineExpr lhs = readProduct();
  while (lhs && (token == "+" || token == "-")) {
    StringRef sign = advance();
    AffineExpr rhs = readProduct();
    if (!rhs)
      return {};
    if (sign == "-")
      rhs = -rhs;
    if (!misread && isMisread(lhs, rhs))
      misread = sign.data();
    lhs = lhs + rhs;
  }
  return lhs;
}

const char *AffineScanner::findMisreadSum() {
  while (!token.empty() && !misread) {
    if (previous == ")" && consume("[")) {
      for (; !token.empty() && (token == "," || isInName(token.front()));
           advance())
        if (!token.starts_with('%'))
          symbols.insert(token);
      continue;
    }
    if (token == "affine_map" || token == "affine_set")
      symbols.clear();
    const char *start = token.data();
    readSum();
    if (token.data() == start)
      advance();
  }
  return misread;
}

llvm::Error ein::checkAffineText(llvm::MemoryBufferRef source) {
  StringRef text = source.getBuffer();
  const char *sign = !isBytecode(source) && text.contains("floordiv")
                         ? AffineScanner(text).findMisreadSum()
                         : nullptr;
  if (!sign)
    return llvm::Error::success();
  StringRef before = text.take_front(sign - text.data());
  return llvm::createStringError(llvm::formatv(
      "{0}:{1}:{2}: error: MLIR would misread this sum, of the form "
      "'d + ((d floordiv s) * s - 1)', as 'd mod s'; write "
      "'d + (d floordiv s) * s - 1'",
      source.getBufferIdentifier(), before.count('\n') + 1,
      before.size() - before.rfind('\n')));
}
