//===- PrefetchQueue.h - Lines that are waiting to be fetched ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A burst of misses stalls a core, so memory must be fetched a few lines at a
// time, from the loops that compute. Those have no registers to walk a box, so
// its lines are listed beforehand.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H
#define EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H

#include "Emit/KernelBuilder.h"
#include "Plan/LineRuns.h"

namespace mlir::ein::codegen {

/// Addresses of lines, in a part's scratch memory. The last box comes first.
class PrefetchQueue {
public:
  PrefetchQueue(KernelBuilder &builder, int64_t capacity);

  Extent getLength();
  /// Forgets the first lines, so that at most `length` remain.
  void truncate(Extent length);
  /// These do nothing if the lines do not fit.
  void push(const LineRuns &runs, const Box &box);
  void push(Value start, int64_t bytes);
  /// Takes some lines, if there are any, and has them fetched.
  void drain(int64_t count);

private:
  void setLength(Extent length);
  /// The place of the first entry, when the queue has some length.
  Value getHead(Extent length);
  /// Has `list` fill in so many more lines, given the length before them.
  void lengthen(Extent lines, function_ref<void(Extent)> list);
  void listRun(Value first, Extent span, Extent lines, Extent length);

  KernelBuilder &builder;
  int64_t capacity;
  Value entries, lengthSlot;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H
