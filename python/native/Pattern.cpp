//===- Pattern.cpp - Named patterns for the package -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Pattern.h"
#include "Native.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

/// Gives the labels of each axis of the operands and of the result, and each
/// label's size and word.
static nb::tuple solvePattern(std::string_view text,
                              const std::vector<Sizes> &shapes,
                              const std::vector<std::string> &names,
                              const Sizes &given) {
  Sizes ranks;
  for (const Sizes &shape : shapes)
    ranks.push_back(llvm::size(shape));
  GroupedEquation equation =
      check(GroupedEquation::get(check(Pattern::parse(text)), ranks, names));
  std::vector<std::string> words;
  for (const GroupedEquation::Axis &axis : equation.axes)
    words.push_back(axis.word.text);
  return nb::make_tuple(equation.inputs, equation.output,
                        check(solve(equation, shapes, given)), words);
}

void python::definePattern(nb::module_ &module) {
  module.def("solve_pattern", solvePattern);
}
