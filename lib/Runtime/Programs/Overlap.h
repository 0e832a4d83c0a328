//===- Overlap.h - Which buffers of a call may be one -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PROGRAMS_OVERLAP_H
#define EINC_LIB_RUNTIME_PROGRAMS_OVERLAP_H

#include "Protocol/Signature.h"
#include "einc/abi.h"

namespace mlir::ein {

/// Fails if a result shares a byte with an argument or with another result,
/// unless it is just the buffer of the argument that it updates.
MaybeError checkOverlap(const Signature &signature, const EincBuffer *arguments,
                        const EincBuffer *results);

/// Whether specialized code takes each buffer as both argument and result that
/// the general code would take for the same shapes.
bool keepsUpdates(const Signature &general, const Signature &special);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_PROGRAMS_OVERLAP_H
