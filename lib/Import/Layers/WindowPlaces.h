//===- WindowPlaces.h - The pixels of windows -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An image is [batch, channels, space...].
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_WINDOWPLACES_H
#define EINC_LIB_IMPORT_LAYERS_WINDOWPLACES_H

#include "Layers/Windows.h"

namespace mlir::ein::importer {

/// The offset in the whole image of each window's first largest pixel. `pooled`
/// is the shape that `poolMaximum` gives. With `isColumnMajor`, the offsets
/// count the first axis of space fastest.
Tensor locateMaxima(Tensor image, ArrayRef<WindowAxis> window,
                    const Shape &pooled, bool isColumnMajor);
/// Writes values into zeros of some shape, each at its row-major offset.
Tensor unpool(Tensor values, Tensor offsets, const Shape &shape);
/// Gives the image in which each pixel is the sum of what the windows hold for
/// it. `columns` is [batch, channels * pixels of a window, windows].
Tensor addUpWindows(Tensor columns, ArrayRef<WindowAxis> window,
                    const Shape &space);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_WINDOWPLACES_H
