//===- Activations.h - Functions of each element ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_ACTIVATIONS_H
#define EINC_LIB_IMPORT_LAYERS_ACTIVATIONS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Multiplies the negative elements by a slope, which is broadcast.
Tensor leakyRelu(Tensor x, Tensor slope);
Tensor elu(Tensor x, double alpha);
/// With `usesTanh`, gives the approximation of Hendrycks and Gimpel.
Tensor gelu(Tensor x, bool usesTanh);
/// A line with some slope and value at 0, clamped between 0 and 1.
Tensor hardSigmoid(Tensor x, double slope, double middle);
Tensor sigmoid(Tensor x);
Tensor softplus(Tensor x);
/// Gives -1, 0 or 1, and keeps NaN.
Tensor sign(Tensor x);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_ACTIVATIONS_H
