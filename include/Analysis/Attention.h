//===- Attention.h - Recognizes long attentions -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ANALYSIS_ATTENTION_H
#define EINC_ANALYSIS_ATTENTION_H

#include "Dialect/Ein/ShapeContext.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::ein {

/// A product whose result is normalized and then multiplied again.
struct Scores {
  /// The extents of the axes that only the left factor has, of those that only
  /// the right one has, and of the summed ones.
  Shape rows, columns, terms;
  /// The extents of all axes of the scores, with the batch and the heads.
  Shape shape;
  /// Whether the normalization takes a maximum, as a softmax does.
  bool takesMaximum = false;

  /// Whether these are the scores of an attention that is long, or may be, and
  /// so must never be stored whole. Every stage of the compiler asks this.
  bool areLong() const;
};

/// If an op is a product, returns it and the ops that pass its result on,
/// provided that they normalize it and lead to another product. Otherwise
/// returns no ops.
SetVector<Operation *> findScoreOps(Operation *product);

/// Like `findScoreOps`, but returns no ops unless the scores are long.
SetVector<Operation *> findLongScoreOps(Operation *product,
                                        ShapeContext &shapes);

} // namespace mlir::ein

#endif // EINC_ANALYSIS_ATTENTION_H
