//===- PinnedChains.cpp - Chaining nests as the pins do -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/PinnedChains.h"
#include "Passes/Pins.h"
#include "Problem/Kernel.h"
#include "Problem/ScalarBody.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns the names of the ops that compute a nest's results from its reads
/// and its finished sum.
static std::set<StringRef> getResultOps(const Problem &nest) {
  llvm::SmallSetVector<Value, 16> values;
  for (const Operand &write : nest.writes)
    values.insert(write.scalar);
  std::set<StringRef> names;
  for (size_t index = 0; index < values.size(); ++index) {
    Operation *op = values[index].getDefiningOp();
    if (!op || !isInBody(values[index]) ||
        (nest.sum && llvm::is_contained(nest.sum->totals, values[index])))
      continue;
    values.insert_range(op->getOperands());
    if (hasVectorForm(op) && !op->hasTrait<OpTrait::ConstantLike>())
      names.insert(op->getName().getStringRef());
  }
  return names;
}

/// Hashes what stays the same from a matched nest to a planned one, although
/// its loops are split, its weights packed and its factors grouped into words.
static size_t hashNest(const Problem &nest) {
  auto count = [&](ArrayRef<Axis> axes) {
    AxisSizes extents = nest.getEstimates();
    uint64_t iterations = 1;
    for (Axis axis : axes)
      iterations *= extents[axis];
    return iterations;
  };
  const Update *update = nest.sum ? nest.sum->update : nullptr;
  return llvm::hash_combine(count(nest.getParallelAxes()),
                            count(nest.getSummedAxes()) *
                                (update ? update->depth : 1),
                            nest.sum ? nest.sum->factors.size() : 0,
                            nest.writes.front().getElementType(),
                            llvm::hash_combine_range(getResultOps(nest)));
}

FailureOr<PinnedChains> PinnedChains::read(ModuleOp trial) {
  PinnedChains chains;
  std::set<NestHashes> formed;
  SmallVector<einrt::KernelOp> pins = findPins(trial);
  for (auto op : trial.getOps<einrt::KernelOp>()) {
    ExtentPool pool;
    FailureOr<Kernel> kernel = readKernel(op, pool);
    if (failed(kernel))
      return failure();
    // A version for unlikely sizes tells nothing about the chains.
    if (kernel->guard.estimate() == 0)
      continue;
    NestHashes hashes;
    for (const Problem &nest : kernel->nests)
      hashes.push_back(hashNest(nest));
    (llvm::is_contained(pins, op) ? chains.pins : formed).insert(hashes);
  }
  for (const NestHashes &pin : chains.pins)
    if (!formed.count(pin))
      chains.strays.insert(pin);
  return chains;
}

bool PinnedChains::isPinnedAlone(const Problem &nest) const {
  return !strays.empty() && strays.count({hashNest(nest)});
}

size_t PinnedChains::matchStray(ArrayRef<size_t> nests) const {
  size_t longest = 0;
  for (const NestHashes &stray : strays)
    if (nests.take_front(stray.size()) == ArrayRef(stray))
      longest = std::max(longest, stray.size());
  return longest;
}

size_t PinnedChains::choose(ArrayRef<MatchedNest> nests, size_t count) const {
  size_t longest = 0;
  for (const NestHashes &stray : strays)
    longest = std::max(longest, stray.size());
  if (longest == 0)
    return count;
  NestHashes hashes;
  for (const MatchedNest &nest : nests.take_front(count + longest))
    hashes.push_back(hashNest(nest.problem));

  // A proposal that is pinned itself yields only to a longer pin.
  if (pins.count(ArrayRef(hashes).take_front(count).vec()))
    return std::max(count, matchStray(hashes));
  // Any other one ends where the first stray pin starts.
  for (size_t first = 0; first < count; ++first)
    if (size_t length = matchStray(ArrayRef(hashes).drop_front(first)))
      return first == 0 ? length : first;
  return count;
}
