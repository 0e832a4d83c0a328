//===- OrderConstraints.h - What `optimize` asks for ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PYTHON_NATIVE_ORDERCONSTRAINTS_H
#define EINC_PYTHON_NATIVE_ORDERCONSTRAINTS_H

#include "Runtime/Einsum.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace mlir::ein::python {

/// The C++ copy of `einc._paths.OrderConstraints`: a path, slices and a memory
/// limit.
struct OrderConstraints {
  OrderConstraints() = default;
  explicit OrderConstraints(nanobind::handle tuple)
      : steps(nanobind::cast<std::vector<Sizes>>(tuple[0])),
        maxElements(nanobind::cast<double>(tuple[2])) {
    for (auto [label, size] :
         nanobind::cast<std::vector<std::pair<Label, int64_t>>>(tuple[1]))
      slices.push_back({label, size});
  }
  /// The options then refer to this object.
  void applyTo(EinsumOptions &options) const {
    options.path = steps;
    options.slices = slices;
    options.maxElements = maxElements;
  }

  std::vector<Sizes> steps;
  std::vector<SlicedLabel> slices;
  double maxElements = INFINITY;
};

} // namespace mlir::ein::python

#endif // EINC_PYTHON_NATIVE_ORDERCONSTRAINTS_H
