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

#ifndef EINC_LIB_CODEGEN_KERNELBUILDER_H
#define EINC_LIB_CODEGEN_KERNELBUILDER_H

#include "Codegen/Target.h"
#include "Problem.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein {
class ShapeContext;
} // namespace mlir::ein

namespace mlir::ein::codegen {

/// The threads to plan for when only the run tells.
constexpr int64_t kLikelyThreads = 4;

class KernelBuilder : public ImplicitLocOpBuilder {
public:
  /// `host` stands where the launch will go. With 0 `threads`, the run tells.
  KernelBuilder(OpBuilder &host, Location loc, ShapeContext &shapes,
                const Target &target, unsigned threads);

  const Target &getTarget() const { return target; }
  Extent constant(int64_t value) { return pool.constant(value); }
  /// The threads that the launch may use.
  Extent getThreads() const { return threads; }
  /// Has the kernel run in parts. Returns the number of the running part.
  Extent divide(Extent count);
  /// Unless a condition of the host holds, the kernel is one part and idle.
  void restrictTo(Extent condition, function_ref<void()> body);
  /// Emits the launch. `publish` takes the kernel and returns its symbol.
  void launch(function_ref<StringAttr(OwningOpRef<func::FuncOp>)> publish);

  /// A short name for an extent, which is known to be at least `least`.
  Extent let(Extent extent, int64_t least = 0);
  /// The extent that an `i64` of the kernel holds.
  Extent read(Value integer, Interval range);
  /// Records that a result of `let` takes one of a few values.
  void setValues(Extent extent, Sizes values) {
    knownValues[extent] = std::move(values);
  }
  /// The values that an extent may take, or none if they are unknown.
  Sizes getValues(Extent extent) const;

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
  ShapeContext &shapes;
  ExtentPool &pool;
  const Target &target;
  OwningOpRef<func::FuncOp> kernel;
  Extent threads, parts, part;

  SmallVector<Scope, 0> scopes{1};
  DenseMap<AtomId, Value> bound, hostAtoms;
  DenseMap<AtomId, Extent> hostDefinitions;
  DenseMap<AtomId, bool> isHostAtom;
  std::map<Extent, Sizes> knownValues;
  DenseMap<Attribute, Value> constants;
  llvm::MapVector<Value, Value> captured;
  /// Stands for the part's scratch memory until its size is known.
  Value scratch;
  /// What is allocated now, and the most that has been before.
  Extent scratchBytes, peakScratchBytes;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_KERNELBUILDER_H
