//===- Normalization.h - Softmax and norms ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These take floats, and work along the axes from `first` up to `end`.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_NORMALIZATION_H
#define EINC_LIB_IMPORT_LAYERS_NORMALIZATION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

Tensor mean(Tensor x, int64_t first, int64_t end);
/// With `zeroesEmptyRows`, a row that is all minus infinity gives zeros, not
/// NaN.
Tensor softmax(Tensor x, int64_t first, int64_t end,
               bool zeroesEmptyRows = false);
Tensor logSoftmax(Tensor x, int64_t first, int64_t end);

/// One over the square root of the variance plus `epsilon`.
Tensor inverseDeviation(Tensor variance, double epsilon);

struct Standardized {
  Tensor values, mean, inverseDeviation;
};
/// Gives mean 0 and variance 1 along all axes from `first` on.
Standardized standardize(Tensor x, int64_t first, double epsilon);
/// Does the same for each of some groups of an image's channels.
Tensor standardizeGroups(Tensor image, Extent groups, double epsilon);
/// Divides by the root of the mean square along all axes from `first` on.
Tensor normalizeRms(Tensor x, int64_t first, double epsilon);

/// The `p`-norm of the terms that `sum` adds up.
Tensor takeNorm(Tensor x, int64_t p, function_ref<Tensor(Tensor)> sum);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_NORMALIZATION_H
