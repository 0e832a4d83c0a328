//===- ImageSizes.h - The likely sizes of images ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ANALYSIS_IMAGESIZES_H
#define EINC_ANALYSIS_IMAGESIZES_H

#include "mlir/IR/BuiltinTypeInterfaces.h"

namespace mlir::ein {

/// If a shape looks like that of images of any width, with their colors on
/// axis 1, returns the sizes that deployed models mostly get: one image of
/// ImageNet's size. The default guess would be a batch as long as a side.
inline std::optional<SmallVector<int64_t>>
guessImageSizes(ArrayRef<int64_t> shape) {
  constexpr int64_t kImageSide = 224, kMaxColors = 4;
  if (shape.size() != 4 || shape[1] <= 0 || shape[1] > kMaxColors ||
      !ShapedType::isDynamic(shape[3]))
    return std::nullopt;
  SmallVector<int64_t> sizes(shape);
  if (ShapedType::isDynamic(sizes.front()))
    sizes.front() = 1;
  llvm::replace(sizes, ShapedType::kDynamic, kImageSide);
  return sizes;
}

} // namespace mlir::ein

#endif // EINC_ANALYSIS_IMAGESIZES_H
