//===- PatternFuzzer.cpp - Fuzzes the parser of named patterns ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Pattern.h"
#include "Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;

/// The input is a shape for each operand, with a digit for each extent and a
/// comma after it. A colon, any one-letter names with their sizes, a colon and
/// the pattern follow.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<std::vector<int64_t>> shapes(1);
  std::vector<int64_t> ranks, given;
  std::vector<std::string> names;
  std::string_view rest(reinterpret_cast<const char *>(data), size);
  auto toSize = [](char digit) {
    return digit == '!' ? INT64_MAX : static_cast<uint8_t>(digit - '0');
  };
  for (; !rest.empty() && rest.front() != ':'; rest.remove_prefix(1))
    rest.front() == ',' ? shapes.push_back({})
                        : shapes.back().push_back(toSize(rest.front()));
  shapes.pop_back();
  for (; rest.size() > 2 && rest[1] != ':'; rest.remove_prefix(2)) {
    names.emplace_back(1, rest[1]);
    given.push_back(toSize(rest[2]));
  }
  for (const std::vector<int64_t> &shape : shapes)
    ranks.push_back(llvm::size(shape));

  Result<Pattern> pattern =
      Pattern::parse(rest.substr(std::min<size_t>(rest.size(), 2)));
  Result<GroupedEquation> equation =
      pattern ? GroupedEquation::get(*pattern, ranks, names)
              : pattern.getError();
  Result<std::vector<int64_t>> sizes =
      equation ? solve(*equation, shapes, given) : equation.getError();
  if (!sizes)
    return 0;
  // The sizes must give each operand its shape again, or one that it broadcasts
  // to.
  for (auto [term, shape] : llvm::zip_equal(equation->inputs, shapes)) {
    for (auto [group, extent] : llvm::zip_equal(term, shape)) {
      uint64_t product = 1;
      for (Label label : group)
        product *= (*sizes)[label];
      if (product != static_cast<uint64_t>(extent) &&
          (extent != 1 || group.size() != 1))
        std::abort();
    }
  }
  return 0;
}
