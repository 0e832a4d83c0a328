//===- Suppression.h - Non-maximum suppression ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_SUPPRESSION_H
#define EINC_LIB_IMPORT_LAYERS_SUPPRESSION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Boxes by their least and greatest corners, each `[batch, box, 2]`.
struct BoxCorners {
  Tensor low, high;
};

/// For each batch and class of `scores`, which is `[batch, class, box]`, goes
/// through the candidates from the best score on, and keeps up to `limit`. It
/// skips a box if its intersection with a kept one, over their union, exceeds
/// `maxOverlap`. Returns the row-major offsets of the kept boxes' scores.
Tensor suppressOverlaps(BoxCorners boxes, Tensor scores, Tensor isCandidate,
                        Extent limit, Tensor maxOverlap);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_SUPPRESSION_H
