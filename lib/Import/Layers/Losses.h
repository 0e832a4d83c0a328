//===- Losses.h - Losses of classifiers -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_LOSSES_H
#define EINC_LIB_IMPORT_LAYERS_LOSSES_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The loss of each sample, and the weight that it includes.
struct WeightedLosses {
  Tensor losses, weights;
};

/// Negates the logarithm that each target picks on axis 1, and multiplies it by
/// any weight of that class. Targets that equal `ignored` have weight 0.
WeightedLosses negativeLogLikelihood(Tensor logarithms, Tensor targets,
                                     Tensor classWeights,
                                     std::optional<int64_t> ignored);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_LOSSES_H
