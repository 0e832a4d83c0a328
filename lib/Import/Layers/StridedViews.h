//===- StridedViews.h - Views by extents and strides ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_STRIDEDVIEWS_H
#define EINC_LIB_IMPORT_LAYERS_STRIDEDVIEWS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The elements that a view reaches, counted from its first one.
struct StridedSpan {
  StridedSpan(ExtentPool &pool, const Shape &shape, const Shape &strides);

  /// Both are 0 for an empty view.
  Extent lowest, length;
};

/// Views a list's elements, which must exist. If the strides only permute and
/// repeat consecutive elements, it says so with the dialect's own ops, which
/// fold with their neighbours.
Tensor viewWithStrides(Tensor list, const Shape &shape, const Shape &strides,
                       Extent offset);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_STRIDEDVIEWS_H
