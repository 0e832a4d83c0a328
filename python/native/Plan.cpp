//===- Plan.cpp - An einsum's order, for Python to read -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "Native.h"
#include "Wishes.h"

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
  Wishes wishes(given);
  EinsumOptions options;
  wishes.applyTo(options);
  ContractionOrder order = check([&] {
    // Whoever asks for a plan means to use it at least this often.
    constexpr double kLeastRuns = 2;
    WithoutGil released;
    return chooseOrder(network, options, kLeastRuns);
  }());
  ContractionTree tree(network, order, wishes.maxElements);
  new (self)
      Plan{order, tree, tree.describeExcess(wishes.maxElements, elementBytes)};
}

/// The labels of each operand, and then those of the result.
static std::vector<Labels> parseEquation(std::string_view text,
                                         const Sizes &ranks) {
  Equation equation = check(Equation::parse(text, ranks));
  equation.inputs.push_back(equation.output);
  return equation.inputs;
}

void python::definePlan(nb::module_ &module) {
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
