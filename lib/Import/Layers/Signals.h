//===- Signals.h - Spectra, windows and mel filters -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_SIGNALS_H
#define EINC_LIB_IMPORT_LAYERS_SIGNALS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The discrete Fourier transform along an axis, which is first cut or padded
/// to `length`. The last axis holds a real part and perhaps an imaginary one.
/// With `isOneSided`, the spectrum lacks its negative frequencies, and the
/// result of the inverse is real.
Tensor transformAxis(Tensor x, Extent axis, Extent length, bool isInverse,
                     bool isOneSided);

/// The spectra of the frames of a signal, which is [batch, samples, parts]. The
/// result is [batch, frames, frequencies, 2]. `window` may be null.
Tensor transformFrames(Tensor signal, Extent step, Extent length, Tensor window,
                       bool isOneSided);

/// A sum of cosines, as `f64`. The term at each index has so many periods.
Tensor makeCosineWindow(TensorBuilder &builder, Extent size,
                        ArrayRef<double> terms, bool isPeriodic);

/// Triangular filters whose corners are evenly spaced on the mel scale, as
/// [frequencies, filters] of `f64`. The rate and the edges are scalars, in
/// hertz.
Tensor makeMelFilters(Extent count, Extent length, Tensor sampleRate,
                      Tensor lowerEdge, Tensor upperEdge);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_SIGNALS_H
