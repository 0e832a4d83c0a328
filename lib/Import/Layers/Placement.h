//===- Placement.h - Elements at computed places ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_PLACEMENT_H
#define EINC_LIB_IMPORT_LAYERS_PLACEMENT_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Stretches an axis of extent 1 to `depth` booleans, of which the one at the
/// index is true. An index out of range leaves all false.
Tensor oneHot(Tensor indices, int64_t axis, Extent depth);
/// Crops or pads with zeros evenly at both ends of each axis. An odd element
/// falls to the end.
Tensor cropOrPad(Tensor x, const Shape &shape);
/// Reverses the first `lengths` steps of each sequence. Of the first two axes,
/// the one that is not `timeAxis` is the batch.
Tensor reverseSequences(Tensor x, Tensor lengths, int64_t timeAxis);
/// Overwrites consecutive positions of an axis, from a start of its own for
/// each index of axis 0. With `wraps`, the first position follows the last.
Tensor writeRuns(Tensor data, Tensor updates, Tensor starts, int64_t axis,
                 bool wraps);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_PLACEMENT_H
