//===- Attention.h - Attention and rotary embeddings ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_ATTENTION_H
#define EINC_LIB_IMPORT_LAYERS_ATTENTION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// These convert between [batch, tokens, heads * depth] and [batch, heads,
/// tokens, depth].
Tensor splitHeads(Tensor x, int64_t heads);
Tensor joinHeads(Tensor x);

/// Multiplies [batch, heads, rows, k] by [batch, groups, k, columns].
/// Successive heads share the matrix of their group, which is not repeated in
/// memory if the size of the groups is static.
Tensor multiplyByGroup(Tensor lhs, Tensor rhs);

/// Returns a cache for rows of shape [batch, heads, tokens, depth] that holds
/// at least `length` tokens. One that is null or shorter grows by zeros.
Tensor growCache(Tensor cache, Tensor rows, Extent length);
/// Writes such rows at positions of shape [batch, tokens] within the cache.
Tensor writeToCache(Tensor cache, Tensor rows, Tensor positions);

/// Rotates pairs of the first elements of the last axis, as many as there are
/// angles. A pair's elements are neighbours if `isInterleaved`, and else lie in
/// two halves.
Tensor rotate(Tensor x, Tensor cosines, Tensor sines, bool isInterleaved);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_ATTENTION_H
