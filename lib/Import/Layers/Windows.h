//===- Windows.h - Convolution and pooling ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An image is [batch, channels, space...]. Each layer is one loop nest that
// reads the padded image through sliding windows.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_WINDOWS_H
#define EINC_LIB_IMPORT_LAYERS_WINDOWS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// How a window slides along one axis of space.
struct WindowAxis {
  Extent size;
  int64_t stride = 1, dilation = 1;
  /// The padding before and after the image.
  Extent start, end;

  /// The distance from the window's first element to its last, plus 1.
  Extent getSpan() const { return (size - 1) * dilation + 1; }
};

/// The weights are [output channels, input channels of a group, space...].
Tensor convolve(Tensor image, Tensor weights, ArrayRef<WindowAxis> window,
                int64_t groups);
/// The gradient of `convolve` with respect to its image. The weights are [input
/// channels, output channels of a group, space...].
Tensor convolveTransposed(Tensor image, Tensor weights,
                          ArrayRef<WindowAxis> window, int64_t groups);

/// With `roundsUp`, a last window may reach beyond the padding, if it starts
/// before the image ends.
Tensor poolMaximum(Tensor image, ArrayRef<WindowAxis> window, bool roundsUp);
Tensor poolSum(Tensor image, ArrayRef<WindowAxis> window, bool roundsUp);
Tensor poolAverage(Tensor image, ArrayRef<WindowAxis> window, bool roundsUp,
                   bool countsPadding);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_WINDOWS_H
