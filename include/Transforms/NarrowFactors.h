//===- NarrowFactors.h - Factors that are stored narrow ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_NARROWFACTORS_H
#define EINC_TRANSFORMS_NARROWFACTORS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ein {

/// A unit attribute on the `arith.extf` that widens a product's factor. It asks
/// that the narrow elements be stored, and not fused into their user, so that a
/// dot product can load several at a time.
constexpr llvm::StringLiteral kNarrowAttrName = "ein.narrow";

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_NARROWFACTORS_H
