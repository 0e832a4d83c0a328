//===- Ranges.h - The parts of LLVM's ADT that are headers ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The layers up to `Runtime` link no LLVM library. They may use its algorithms
// and views, but none of its containers, which would also abort the process
// when memory runs out.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_RANGES_H
#define EINC_SUPPORT_RANGES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <vector>

namespace mlir {

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace ein {
/// The extents of a tensor, or of the labels of an einsum.
using Sizes = std::vector<int64_t>;
} // namespace ein

} // namespace mlir

#endif // EINC_SUPPORT_RANGES_H
