//===- KernelBuilder.h - Loops, addresses and memory of one kernel --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Emitters compute with extents, so one piece of code serves static and dynamic
// shapes: whatever is known folds away before it becomes IR.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_KERNELBUILDER_H
#define EINC_LIB_CODEGEN_EMIT_KERNELBUILDER_H

#include "Machine/Machine.h"
#include "Plan/ExtentNamer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein::codegen {

/// Builds one kernel function, and the ops in its caller, the *host*, that
/// launch it. Each call of the function runs one *part* of the launch.
class KernelBuilder : public ImplicitLocOpBuilder, public ExtentNamer {
public:
  /// `host` inserts where the launch will go. `sizes[i]` is the host's value
  /// for atom `i` of the pool.
  KernelBuilder(OpBuilder &host, Location loc, ExtentPool &pool,
                ValueRange sizes, const Machine &machine);

  const Machine &getMachine() const { return machine; }
  Extent askForThreads() override;

  /// Makes the kernel run in `count` parts on up to `threads` threads, and
  /// returns the index of the running part. Scratch memory is reserved for
  /// `mostThreads`, unless `threads` is static.
  Extent divide(Extent count, Extent threads, Extent mostThreads);
  /// Emits `body` under a condition that the host can compute. If it is false,
  /// the kernel is launched with no part.
  void restrictTo(Extent condition, function_ref<void()> body);
  /// This emits a further kernel, which starts once all parts of this one
  /// are done.
  using NextLaunch = std::function<void(KernelBuilder &)>;
  void setNextLaunch(NextLaunch emit) { nextLaunch = std::move(emit); }
  /// Emits the launch, and returns the next launch if there is one. `publish`
  /// takes the kernel and returns its symbol.
  NextLaunch
  launch(function_ref<StringAttr(OwningOpRef<func::FuncOp>)> publish);
  /// Returns a new symbol for an `i64` value that the kernel has computed, and
  /// that lies in `range`.
  Extent read(Value integer, Interval range);

  /// These compute an extent in the kernel, as an `index`, an `i64` or an `i1`.
  Value getIndex(Extent extent);
  Value getInteger(Extent extent);
  Value getCondition(Extent condition);
  Value getConstant(TypedAttr value);
  /// Passes a value of the host to the kernel, and returns the kernel's
  /// argument for it. A memref arrives as a pointer.
  Value capture(Value hostValue);
  Value getAddress(Value buffer, Extent bytes);
  /// Allocates memory that is private to the running thread. The host must be
  /// able to compute the size.
  Value allocateScratch(Extent bytes);
  /// Runs `body`, and then releases the scratch memory that it has allocated,
  /// for later code to reuse.
  void withTemporaryScratch(function_ref<void()> body);
  /// Allocates `count` elements in the host, which all parts and any next
  /// launch share.
  Value allocateShared(Extent count, Type element);
  /// Adds to the bytes that the running part reports to have packed.
  void countPacked(Extent bytes);

  using Values = SmallVector<Value>;
  /// Emits a loop that counts from 0, and carries values from one iteration to
  /// the next. A static loop of at most `maxUnrolled` iterations is unrolled.
  Values loop(Extent iterations, ValueRange initial,
              function_ref<Values(Extent, ValueRange)> body,
              int64_t maxUnrolled = 1);
  void loop(Extent iterations, function_ref<void(Extent)> body,
            int64_t maxUnrolled = 1);
  /// Emits `body` under a condition. Returns the body's results if the
  /// condition holds, and `otherwise` if it does not.
  Values when(Extent condition, ValueRange otherwise,
              function_ref<Values()> body);
  Values when(Value condition, ValueRange otherwise,
              function_ref<Values()> body);
  void when(Extent condition, function_ref<void()> body);

private:
  /// Caches the values that a block has computed, for reuse in that block and
  /// in those nested in it.
  struct CacheScope {
    DenseMap<const Polynomial *, Value> indices, integers;
    DenseMap<std::pair<Value, const Polynomial *>, Value> addresses;
  };

  void define(AtomId symbol, Extent extent) override;
  /// Returns a new symbol that stands for a value of the kernel.
  Extent bind(Value value, Interval range, int64_t hint);
  /// Whether the host can compute an atom or extent, because it depends on no
  /// value of the kernel, such as a loop's index.
  bool belongsToHost(AtomId atom);
  bool belongsToHost(Extent extent);
  Value getAtom(AtomId atom);
  Value getHostIndex(Extent extent);
  Value getHostAtom(AtomId atom);
  /// Emits `body` into a block of an `scf` op, and returns that op's results.
  Values fill(Block *block, function_ref<Values()> body);
  template <typename Map, typename Key>
  Value remember(Map CacheScope::*map, Key key, function_ref<Value()> build);

  OpBuilder &host;
  const Machine &machine;
  NextLaunch nextLaunch;
  OwningOpRef<func::FuncOp> kernel;
  Extent parts, members, mostMembers, part;
  /// The condition under which the kernel has any part.
  Extent guard;
  /// The address of the part's count of packed bytes, or null.
  Value packedBytes;

  SmallVector<CacheScope, 0> scopes{1};
  DenseMap<AtomId, Value> bound, hostAtoms;
  DenseMap<AtomId, Extent> hostDefinitions;
  DenseMap<AtomId, bool> isHostAtom;
  DenseMap<Attribute, Value> constants;
  llvm::MapVector<Value, Value> captured;
  /// This is a placeholder for the address of the thread's scratch memory.
  /// `launch` replaces it once the total size is known.
  Value scratch;
  /// The bytes of scratch memory that are in use now, and the most that were in
  /// use before some were released.
  Extent scratchBytes, peakScratchBytes;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_KERNELBUILDER_H
