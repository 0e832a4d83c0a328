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

/// A vector of real elements, or the two that make up complex ones.
using Parts = SmallVector<Value, 2>;

/// Where one vector lies. It holds `count` indices of the lanes' axis; no other
/// element is touched, and the other lanes are unspecified.
struct Window {
  Lanes lanes;
  Position position;
  Extent count;

  Window shift(Axis axis, Extent index) const;
  /// Which lanes count. Null if all do.
  Value getMask(KernelBuilder &builder) const;
};

Parts load(KernelBuilder &builder, const Operand &operand,
           const Window &window);
void store(KernelBuilder &builder, const Operand &operand, const Window &window,
           const Parts &parts);
/// Loads the elements at a vector of `index` offsets.
Parts gather(KernelBuilder &builder, Value buffer, Type element, Value offsets,
             const Window &window);
/// The same operand, addressed from where a position lies. LLVM cannot look
/// behind that pointer, and so keeps one register for all that lies near it.
/// Otherwise its loop strength reduction may spill a pointer for each load.
Operand anchor(KernelBuilder &builder, Operand operand, const Window &window);

enum class Cache : uint8_t { First, Second };

/// Hints that a vector will soon be needed. It may lie outside the operand.
void prefetch(KernelBuilder &builder, const Operand &operand,
              const Window &window, Cache nearest);
void prefetch(KernelBuilder &builder, Value address, Cache nearest);

Value splat(KernelBuilder &builder, Value scalar, int64_t width);
Value splat(KernelBuilder &builder, TypedAttr scalar, int64_t width);
/// Lane `i` is lane `pick(i)` of `lhs` followed by `rhs`.
Value shuffle(KernelBuilder &builder, Value lhs, Value rhs, int64_t width,
              function_ref<int64_t(int64_t)> pick);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_VECTORACCESS_H
