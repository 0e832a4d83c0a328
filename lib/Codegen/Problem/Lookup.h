//===- Lookup.h - Accesses at computed indices ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_LOOKUP_H
#define EINC_LIB_CODEGEN_PROBLEM_LOOKUP_H

#include "Problem/Problem.h"

namespace mlir::ein {
class Layouts;
} // namespace mlir::ein

namespace mlir::ein::codegen {

/// Returns a buffer as a table, or nothing if it is not a known view of a plain
/// buffer.
std::optional<Table> findTable(Value buffer, Layouts &layouts);

/// An element of a table, whose offset is split into a part that is linear in
/// the loops, and multiples of some computed indices. In a lookup of rows, the
/// columns are linear and the row is computed.
struct Lookup {
  /// `reads` tell which scalars are positions in the problem's loops.
  Lookup(const Problem &problem, ArrayRef<Operand> reads, Value scalar,
         const Table &table, ValueRange subscripts);

  Operand linear;
  SmallVector<Value, 1> indices;
  Shape strides;

private:
  void add(ArrayRef<Operand> reads, Value index, Extent stride, int64_t scale);
};

/// Whether some scalars may differ along some axes. A sum is taken to differ
/// along every axis.
bool varyAlong(ValueRange scalars, ArrayRef<Operand> reads,
               ArrayRef<Axis> axes);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_LOOKUP_H
