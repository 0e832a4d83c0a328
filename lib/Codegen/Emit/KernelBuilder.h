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

#include "Codegen/Target.h"
#include "Plan/Abbreviator.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein::codegen {

/// Builds one kernel function, and the ops in its caller, the *host*, that
/// launch it. Each thread runs one *part* of the launch.
class KernelBuilder : public ImplicitLocOpBuilder, public Abbreviator {
public:
  /// `host` stands where the launch will go, and `sizes` are the host's values
  /// of the pool's first atoms.
  KernelBuilder(OpBuilder &host, Location loc, ExtentPool &pool,
                ValueRange sizes, const Target &target);

  const Target &getTarget() const { return target; }
  Extent askForThreads() override;

  /// Has the kernel run in `count` parts, and returns the number of the running
  /// part. Scratch memory is reserved for `most`, unless the count is static.
  Extent divide(Extent count, Extent most);
  /// Unless a condition of the host holds, the kernel is one part and idle.
  void restrictTo(Extent condition, function_ref<void()> body);
  /// Emits a further kernel, which starts once all parts of this one are done.
  using Sequel = std::function<void(KernelBuilder &)>;
  void setSequel(Sequel emit) { sequel = std::move(emit); }
  /// Emits the launch, and returns the sequel if there is one. `publish` takes
  /// the kernel and returns its symbol.
  Sequel launch(function_ref<StringAttr(OwningOpRef<func::FuncOp>)> publish);
  /// The extent that an `i64` of the kernel holds.
  Extent read(Value integer, Interval range);

  Value getIndex(Extent extent);
  Value getInteger(Extent extent);
  Value getCondition(Extent condition);
  Value getConstant(TypedAttr value);
  /// The kernel's argument for a value of the host. A memref is a pointer.
  Value capture(Value hostValue);
  Value getAddress(Value buffer, Extent bytes);
  /// Memory that belongs to the running part. The size must be the host's.
  Value allocateScratch(Extent bytes);
  /// Later code may use the scratch memory that `body` allocates for its own.
  void withTemporaryScratch(function_ref<void()> body);
  /// Memory that the host allocates for all parts, and for later kernels.
  Value allocateShared(Extent count, Type element);

  using Values = SmallVector<Value>;
  /// Counts from 0, and carries values from one trip to the next.
  Values loop(Extent trips, ValueRange initial,
              function_ref<Values(Extent, ValueRange)> body,
              int64_t maxUnrolled = 1);
  void loop(Extent trips, function_ref<void(Extent)> body,
            int64_t maxUnrolled = 1);
  /// Counts from 0 together with the other parts: each number goes to the first
  /// part that is free. The count must be the host's.
  void claimEach(Extent count, function_ref<void(Extent)> body);
  /// Gives `otherwise` if the condition does not hold.
  Values when(Extent condition, ValueRange otherwise,
              function_ref<Values()> body);
  void when(Extent condition, function_ref<void()> body);

private:
  /// What has been computed in a block, and may be used in those it holds.
  struct Scope {
    DenseMap<const Polynomial *, Value> indices, integers;
    DenseMap<std::pair<Value, const Polynomial *>, Value> addresses;
  };

  void define(AtomId symbol, Extent extent) override;
  Extent bind(Value value, Interval range, int64_t hint);
  bool belongsToHost(AtomId atom);
  bool belongsToHost(Extent extent);
  Value getAtom(AtomId atom);
  Value getHostIndex(Extent extent);
  Value getHostAtom(AtomId atom);
  Values fill(Block *block, function_ref<Values()> body);
  template <typename Map, typename Key>
  Value remember(Map Scope::*map, Key key, function_ref<Value()> build);

  OpBuilder &host;
  const Target &target;
  Sequel sequel;
  OwningOpRef<func::FuncOp> kernel;
  Extent parts, mostParts, part;

  SmallVector<Scope, 0> scopes{1};
  DenseMap<AtomId, Value> bound, hostAtoms;
  DenseMap<AtomId, Extent> hostDefinitions;
  DenseMap<AtomId, bool> isHostAtom;
  DenseMap<Attribute, Value> constants;
  llvm::MapVector<Value, Value> captured;
  /// Stands for the part's scratch memory until its size is known.
  Value scratch;
  /// What is allocated now, and the most that has been before.
  Extent scratchBytes, peakScratchBytes;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_KERNELBUILDER_H
