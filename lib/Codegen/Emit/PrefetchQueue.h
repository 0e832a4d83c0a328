//===- PrefetchQueue.h - Lines that are waiting to be fetched ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A burst of cache misses stalls a core, so the next cache block is prefetched
// a few lines at a time, from within the micro-kernel. That has no registers to
// spare for walking a block, so the lines' addresses are listed beforehand.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H
#define EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H

#include "Emit/KernelBuilder.h"
#include "Plan/LineRuns.h"

namespace mlir::ein::codegen {

/// Emits code that keeps the addresses of cache lines in a thread's scratch
/// memory. Lines are pushed and drained at the head, so the box that was pushed
/// last is prefetched first. `capacity` and all lengths count lines.
class PrefetchQueue {
public:
  PrefetchQueue(KernelBuilder &builder, int64_t capacity);

  Extent getLength();
  /// Drops lines from the head without prefetching them, until at most `length`
  /// remain.
  void truncate(Extent length);
  /// These add the lines of an operand's box, or of a range of bytes. They do
  /// nothing unless all the lines fit.
  void push(const LineRuns &runs, const Box &box);
  void push(Value start, int64_t bytes);
  /// Removes `count` lines from the head and prefetches them, unless the queue
  /// is empty.
  void drain(int64_t count);

private:
  void setLength(Extent length);
  /// Returns the address of the head entry for a given length. The queue grows
  /// towards lower addresses.
  Value getHead(Extent length);
  /// Adds `lines` entries if they fit. `list` gets the previous length, and
  /// must write the new entries.
  void lengthen(Extent lines, function_ref<void(Extent)> list);
  void listRun(Value first, Extent span, Extent lines, Extent length);

  KernelBuilder &builder;
  int64_t capacity;
  Value entries, lengthSlot;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_PREFETCHQUEUE_H
