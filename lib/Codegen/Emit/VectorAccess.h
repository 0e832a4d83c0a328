//===- VectorAccess.h - Loads and stores of vectors -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_VECTORACCESS_H
#define EINC_LIB_CODEGEN_EMIT_VECTORACCESS_H

#include "Emit/KernelBuilder.h"
#include "Plan/Lanes.h"

namespace mlir::ein::codegen {

/// Holds one vector of real elements, or the real and the imaginary vector of
/// complex ones.
using Parts = SmallVector<Value, 2>;

/// A window tells where one vector lies in a nest. It starts at `position` and
/// covers `count` indices of the lanes' axis. An access touches no element
/// beyond those, and a load leaves the remaining lanes unspecified.
struct Window {
  Lanes lanes;
  Position position;
  Extent count;

  Window shift(Axis axis, Extent index) const;
  /// Returns the mask of the lanes that are in use, or null if all are.
  Value getMask(KernelBuilder &builder) const;
};

Parts load(KernelBuilder &builder, const Operand &operand,
           const Window &window);
/// Computes an operand without a buffer, in an integer type or as `index`.
Value loadPositions(KernelBuilder &builder, const Operand &operand,
                    const Window &window, Type element);
void store(KernelBuilder &builder, const Operand &operand, const Window &window,
           const Parts &parts);
/// Loads the elements at a vector of `index` offsets.
Parts gather(KernelBuilder &builder, Value buffer, Type element, Value offsets,
             const Window &window);
/// Returns the operand with a new base pointer, at the window's position. That
/// pointer is opaque to LLVM, which therefore addresses all nearby elements
/// from one register. Its loop strength reduction may otherwise keep, and
/// spill, a pointer for each load.
Operand anchor(KernelBuilder &builder, Operand operand, const Window &window);

enum class CacheLevel : uint8_t { First, Second };

/// Prefetches a vector into the cache level `nearest`. The address may lie
/// outside the operand, since a prefetch never faults.
void prefetch(KernelBuilder &builder, const Operand &operand,
              const Window &window, CacheLevel nearest);
void prefetch(KernelBuilder &builder, Value address, CacheLevel nearest);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_VECTORACCESS_H
