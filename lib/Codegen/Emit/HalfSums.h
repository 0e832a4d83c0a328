//===- HalfSums.h - Sums in halves of their lanes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These two emit a dot product of bytes on x86, for a sum of which
// `addsInHalves` holds.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_HALFSUMS_H
#define EINC_LIB_CODEGEN_EMIT_HALFSUMS_H

#include "Emit/VectorAccess.h"

namespace mlir::ein::codegen {

/// Multiplies the bytes of two words, which are given in the order of the sum,
/// and adds each two adjacent products to a half of a lane.
Value addToHalves(KernelBuilder &builder, const Sum &sum, Value first,
                  Value second, Value halves);

/// Adds both halves of each lane to that lane of a total.
Value addHalves(KernelBuilder &builder, Value halves, Value total);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_HALFSUMS_H
