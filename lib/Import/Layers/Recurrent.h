//===- Recurrent.h - Recurrent layers ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_RECURRENT_H
#define EINC_LIB_IMPORT_LAYERS_RECURRENT_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

enum class RecurrentCell : uint8_t { RNN, GRU, LSTM };

/// The shapes below are in terms of `D` directions, `T` steps, a batch of `N`,
/// `I` inputs, and `G` gates of `H` units each. The gates are in ONNX's order:
/// update, reset and candidate for a GRU, and input, output, forget and
/// candidate for an LSTM. All floats have one type.
struct RecurrentLayer {
  RecurrentCell cell;
  /// [D, G * H, I] and [D, G * H, H]. A second direction runs backwards.
  Tensor inputWeights = {}, stateWeights = {};
  /// [D, G * H] each, or both null.
  Tensor inputBias = {}, stateBias = {};
  /// [D, 3 * H], or null. An LSTM's first three gates see its cell by these.
  Tensor peepholes = {};
  /// [D, N, H] for the hidden state, and for an LSTM's cell. Null is zero.
  SmallVector<Tensor, 2> initial = {};
  /// [N], or null. The results are zero past the length of each sequence.
  Tensor lengths = {};
  /// The functions of the gates, of the candidate, and of an LSTM's cell.
  SmallVector<std::function<Tensor(Tensor)>, 3> activations = {};
  /// Bounds the magnitude of what the gates and the candidate are functions of.
  std::optional<double> clip = {};
  /// Whether the only direction runs backwards.
  bool isReverse = false;
  /// Whether a GRU resets the product of its state, and not the state itself.
  bool resetsProduct = false;
  /// Whether an LSTM's forget gate is one minus its input gate.
  bool couplesGates = false;
};

/// Applies a layer to [T, N, I]. Gives the hidden state of every step as
/// [D, T, N, H], and then each last state, or nothing if the builder has
/// failed.
SmallVector<Tensor> recur(const RecurrentLayer &layer, Tensor x);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_RECURRENT_H
