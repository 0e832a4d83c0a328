//===- Plan.cpp - An einsum's order, for Python to read -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "Algebra/ShapeRule.h"
#include "Native.h"
#include "OrderConstraints.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unordered_map.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

namespace {
struct Plan {
  ContractionOrder order;
  ContractionTree tree;
  std::optional<std::string> warning;
};
} // namespace

static void findPlan(Plan *self, std::vector<Labels> inputs, Labels output,
                     std::unordered_map<Label, double> extents,
                     nb::handle given, int64_t elementBytes) {
  Network network{{std::move(inputs), std::move(output)}, std::move(extents)};
  for (auto &[label, extent] : network.extents)
    extent = std::max(extent, 1.0);
  OrderConstraints constraints(given);
  EinsumOptions options;
  constraints.applyTo(options);
  ContractionOrder order = check([&] {
    // Whoever asks for a plan means to use it at least this often.
    constexpr double kLeastRuns = 2;
    WithoutGil released;
    return chooseOrder(network, options, kLeastRuns);
  }());
  ContractionTree tree(network, order, constraints.maxElements);
  new (self) Plan{order, tree,
                  tree.describeExcess(constraints.maxElements, elementBytes)};
}

/// The labels of each operand, and then those of the result.
static std::vector<Labels> parseEquation(std::string_view text,
                                         const Sizes &ranks) {
  Equation equation = check(Equation::parse(text, ranks));
  equation.inputs.push_back(equation.output);
  return equation.inputs;
}

/// Returns a dictionary with the extent of each label, in order of appearance.
static nb::dict findLabelExtents(const std::vector<Labels> &inputs,
                                 const std::vector<Sizes> &shapes) {
  LabelExtents extents = check(findExtents(
      inputs, std::vector<ArrayRef<int64_t>>(shapes.begin(), shapes.end())));
  nb::dict ordered;
  for (const Labels &term : inputs)
    for (Label label : term)
      ordered[nb::int_(label)] = extents.at(label);
  return ordered;
}

void python::definePlan(nb::module_ &module) {
  module.def("find_extents", findLabelExtents);
  module.def("parse_equation", parseEquation);
  nb::class_<Plan>(module, "Plan")
      .def("__init__", findPlan)
      .def_ro("warning", &Plan::warning)
      .def_prop_ro(
          "path", [](const Plan &self) { return toNumPyPath(self.order.path); })
      .def_prop_ro("slices",
                   [](const Plan &self) {
                     nb::list slices;
                     for (auto [label, size] : self.order.slices)
                       slices.append(nb::make_tuple(label, size));
                     return slices;
                   })
      .def_prop_ro("steps",
                   [](const Plan &self) {
                     nb::list steps;
                     for (const auto &[inputs, labels, depth, work, size] :
                          self.tree.steps)
                       steps.append(nb::make_tuple(inputs, labels, work, size,
                                                   self.tree.repeats[depth]));
                     return steps;
                   })
      .def_prop_ro("num_slices",
                   [](const Plan &self) { return self.tree.repeats.back(); })
      .def_prop_ro("work", [](const Plan &self) { return self.tree.getWork(); })
      .def_prop_ro("largest",
                   [](const Plan &self) { return self.tree.getLargest(); })
      .def_prop_ro("peak",
                   [](const Plan &self) { return self.tree.getPeak(); });
}
