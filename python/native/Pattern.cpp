//===- Pattern.cpp - Named patterns for the package -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Pattern.h"
#include "Native.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

static GroupedEquation getEquation(std::string_view text, const Sizes &ranks,
                                   const std::vector<std::string> &names) {
  return check(GroupedEquation::get(check(Pattern::parse(text)), ranks, names));
}

/// Returns five lists: the labels of each operand's axes; those of the result's
/// axes; each label's size if the pattern gives it as a number, or else 1; each
/// label's word; and, for each label whose size follows from an axis, that
/// label, operand and axis.
static nb::tuple parsePattern(std::string_view text, const Sizes &ranks,
                              const std::vector<std::string> &names) {
  GroupedEquation equation = getEquation(text, ranks, names);
  nb::list sizes, words, unknowns;
  for (const GroupedEquation::GroupedAxis &axis : equation.axes) {
    sizes.append(axis.word.size.value_or(1));
    words.append(axis.word.text);
  }
  for (auto [operand, axis, unknown] : equation.steps)
    if (unknown)
      unknowns.append(nb::make_tuple(*unknown, operand, axis));
  return nb::make_tuple(equation.inputs, equation.output, sizes, words,
                        unknowns);
}

/// Gives each label's size.
static Sizes solvePattern(std::string_view text,
                          const std::vector<Sizes> &shapes,
                          const std::vector<std::string> &names,
                          const Sizes &given) {
  Sizes ranks;
  for (const Sizes &shape : shapes)
    ranks.push_back(llvm::size(shape));
  return check(solve(getEquation(text, ranks, names), shapes, given));
}

void python::definePattern(nb::module_ &module) {
  module.def("parse_pattern", parsePattern);
  module.def("solve_pattern", solvePattern);
}
