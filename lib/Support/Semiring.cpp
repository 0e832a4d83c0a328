//===- Semiring.cpp - The arithmetic of an einsum -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Semiring.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
struct SemiringInfo {
  std::string_view keyword;
  /// Each `ElementInfo::kind` that it takes, and those in words.
  std::string_view kinds, elements;
};
} // namespace

/// The rows are in the order of the enumeration.
static constexpr SemiringInfo kSemirings[kNumSemirings] = {
    {"plus_times", "biufVc", "any elements"},
    {"max_plus", "ifV", "real floats or integers of 8 bits or more"},
    {"min_plus", "ifV", "real floats or integers of 8 bits or more"},
    {"log", "fV", "real floats"},
    {"umax_plus", "iu", "integers of 8 bits or more"},
    {"umin_plus", "iu", "integers of 8 bits or more"},
    {"product", "biufV", "real floats or integers"}};

std::string_view ein::getKeyword(Semiring semiring) {
  return kSemirings[static_cast<size_t>(semiring)].keyword;
}

Result<Semiring> ein::findSemiring(std::string_view keyword) {
  for (auto [number, info] : llvm::enumerate(kSemirings))
    if (info.keyword == keyword)
      return static_cast<Semiring>(number);
  std::string known;
  for (const SemiringInfo &info : kSemirings)
    known.append(known.empty() ? "" : ", ").append(info.keyword);
  return invalid("the semiring '", keyword, "' is not one of ", known);
}

bool ein::isDefinedOn(Semiring semiring, Element element) {
  return llvm::is_contained(kSemirings[static_cast<size_t>(semiring)].kinds,
                            getInfo(element).kind);
}

MaybeError ein::checkOperands(Semiring semiring, Element element,
                              size_t count) {
  const SemiringInfo &info = kSemirings[static_cast<size_t>(semiring)];
  if (!isDefinedOn(semiring, element))
    return invalid("'", info.keyword, "' takes ", info.elements, ", but got ",
                   getInfo(element).name);
  if (semiring == Semiring::Product && count != 1)
    return invalid("'product' takes one operand, but got ", count);
  return std::nullopt;
}
