//===- Resize.h - Resampling along an axis ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_RESIZE_H
#define EINC_LIB_IMPORT_LAYERS_RESIZE_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

struct Filter {
  bool isCubic = false;
  /// The parameter of Keys' cubic.
  double sharpness = 0;
  /// Whether samples outside the input get no weight, instead of the edge's
  /// value.
  bool excludesOutside = false;
  /// The factor, at least 1, by which the filter is widened against aliasing.
  /// It is a scalar `f64`, and may be null.
  Tensor stretch = {};
};

/// The elements at some whole-numbered `f64` coordinates, or the nearest at an
/// edge.
Tensor sample(Tensor x, int64_t axis, Tensor coordinates);
/// The values at any `f64` coordinates, by a linear or a cubic filter.
Tensor interpolate(Tensor x, int64_t axis, Tensor coordinates,
                   const Filter &filter);
/// Truncates a scalar float to a count, which is checked.
Extent toCount(Tensor number, StringRef complaint);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_RESIZE_H
