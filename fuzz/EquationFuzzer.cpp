//===- EquationFuzzer.cpp - Fuzzes the parser of equations ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Equation.h"
#include "Support/Limits.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;

/// The input is a digit for each operand's rank, a colon, and the equation.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto [digits, text] = llvm::toStringRef(ArrayRef(data, size)).split(':');
  std::vector<int64_t> ranks;
  for (uint8_t digit : digits.bytes())
    ranks.push_back(static_cast<uint8_t>(digit - '0') % (kMaxRank + 1));
  Result<Equation> equation = Equation::parse(text, ranks);
  if (!equation)
    return 0;

  // Rewrites rely on the explicit text having the same meaning.
  std::string spelled = equation->str();
  if (spelled.size() > kMaxEquationBytes)
    return 0;
  Result<Equation> again = Equation::parse(spelled, ranks);
  if (!again || again->str() != spelled ||
      again->getLabels().size() != equation->getLabels().size())
    std::abort();
  return 0;
}
