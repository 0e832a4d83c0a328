//===- Convolution.h - Recognizing a convolution with a 3x3 filter -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_CONVOLUTION_H
#define EINC_LIB_CODEGEN_PROBLEM_CONVOLUTION_H

#include "Dialect/Ein/ShapeContext.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein::codegen {

/// A `linalg` op on `f32` that slides a constant 3x3 filter over an image, one
/// pixel at a time, and sums over all input channels. Its operands may have
/// their axes in any order, and further axes of extent 1.
struct Convolution {
  static constexpr int64_t kTaps = 3;
  /// Marks a batch that no operand has an axis for.
  static constexpr int64_t kAbsent = -1;

  static std::optional<Convolution> match(linalg::LinalgOp op,
                                          ShapeContext &shapes);

  Value image, filter, init;
  /// The axes of the image, and of the result, that hold the batch, the rows,
  /// the columns and the channels.
  SmallVector<int64_t, 4> imageAxes, resultAxes;
  /// The axes of the filter that hold its rows, its columns, the input channels
  /// and the output channels.
  SmallVector<int64_t, 4> filterAxes;
  /// The extents of the result.
  Extent batch, rows, columns;
  int64_t inputs = 0, outputs = 0;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_CONVOLUTION_H
