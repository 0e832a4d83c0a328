//===- Streams.cpp - Which ops take the same rows in turn -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Streams.h"

#include "Problem/Match.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// So many rows give each of several threads some tasks.
constexpr double kManyRows = 64;

namespace {
/// Finds the streams of one block, in one pass over its ops.
class StreamFinder {
public:
  StreamFinder(const Growth &growth, SmallVectorImpl<RowStream> &streams)
      : growth(growth), streams(streams) {}

  /// Returns a tensor that must be stored first, or null on success.
  Value visit(Block &block);

private:
  bool isSink(const TensorNest &nest) const;
  bool isDerived(Operation *op, bool countsInputs) const;
  bool trace(const TensorNest &nest, unsigned loop, RowAxis &axis);
  bool feedsOutgrowing(const TensorNest &sink) const;
  SmallVector<unsigned> chooseRowLoops(const TensorNest &sink);
  bool open(const TensorNest &sink);
  bool join(const TensorNest &sink);
  void collect(const TensorNest &nest, SetVector<Value> &tensors) const;

  const Growth &growth;
  SmallVectorImpl<RowStream> &streams;
  /// The values that depend on a sink of the last stream. This is empty if that
  /// stream can take no further sink.
  DenseSet<Value> derived;
  /// The outgrowing tensor that has last stood in the way.
  Value obstacle;
};
} // namespace

static bool sumsLoop(const TensorNest &nest, unsigned loop) {
  return !findAxisOf(nest.resultMap, loop);
}

static double countIndices(const TensorNest &nest, ArrayRef<unsigned> loops) {
  double count = 1;
  for (unsigned loop : loops)
    count *= static_cast<double>(nest.extents[loop]);
  return count;
}

static Value getResult(const TensorNest &nest) { return nest.op->getResult(0); }

bool StreamFinder::isSink(const TensorNest &nest) const {
  return !growth.outgrows(getResult(nest)) &&
         llvm::any_of(nest.reads, [&](const TensorRead &read) {
           return growth.outgrows(read.root);
         });
}

/// Whether an op uses a derived value, in its body too.
bool StreamFinder::isDerived(Operation *op, bool countsInputs) const {
  if (derived.empty())
    return false;
  SetVector<Value> used;
  getUsedValuesDefinedAbove(op->getRegions(), used);
  used.insert_range(countsInputs ? op->getOperands()
                                 : op->getOperands().take_back());
  return llvm::any_of(used,
                      [&](Value value) { return derived.contains(value); });
}

/// Follows a loop back through the outgrowing and the derived tensors that a
/// nest needs, and notes the axis that it becomes in each. Fails unless an
/// index of the loop needs only the same index of all those tensors.
bool StreamFinder::trace(const TensorNest &nest, unsigned loop, RowAxis &axis) {
  if (isDerived(nest.op, /*countsInputs=*/false))
    return false;
  for (const TensorRead &read : nest.reads) {
    if (growth.outgrows(read.root))
      obstacle = read.root;
    else if (!derived.contains(read.root))
      continue;
    const TensorNest *producer = growth.findProducer(read.root);
    std::optional<unsigned> position = findAxisOf(read.map, loop);
    if (!producer || !position)
      return false;
    auto [known, isNew] = axis.try_emplace(read.root, *position);
    if (isNew ? !trace(*producer, producer->resultMap.getDimPosition(*position),
                       axis)
              : known->second != *position)
      return false;
  }
  return true;
}

/// Whether an outgrowing tensor needs a sink's result, as in a softmax.
bool StreamFinder::feedsOutgrowing(const TensorNest &sink) const {
  // A normalization takes fewer ops than these from its sum to its use.
  constexpr size_t kMaxOps = 16;
  SetVector<Operation *> users(llvm::from_range, sink.op->getUsers());
  for (size_t next = 0; next < std::min(users.size(), kMaxOps); ++next) {
    if (growth.find(users[next]) && growth.outgrows(users[next]->getResult(0)))
      return true;
    users.insert_range(users[next]->getUsers());
  }
  return false;
}

/// Whether a chain can carry a sink's sums over so many rows. Each thread holds
/// some copies of the result, so that must be much smaller than what is summed.
static bool canCarry(const TensorNest &sink, double summedRows) {
  return summedRows >= kManyRows && findCombiningOp(sink.op);
}

/// Returns the loops of a stream's first sink that become the rows, or none if
/// `obstacle` must be stored.
SmallVector<unsigned> StreamFinder::chooseRowLoops(const TensorNest &sink) {
  // Rows that are this many times as long as they are many outgrow the caches.
  constexpr double kMaxAspect = 16;
  auto isTraced = [&](unsigned loop) {
    RowAxis axis;
    return trace(sink, loop, axis);
  };
  auto isRepeated = [&](Value tensor) {
    return llvm::any_of(sink.reads, [&](const TensorRead &read) {
      return read.elements > growth.findProducer(tensor)->elements;
    });
  };
  SmallVector<unsigned> loops;
  for (unsigned axis : llvm::seq(sink.resultMap.getNumResults())) {
    unsigned loop = sink.resultMap.getDimPosition(axis);
    if (sink.isShorter(loop, 2))
      continue;
    if (isTraced(loop))
      loops.push_back(loop);
    // A mask that serves all heads is better computed once.
    else if (loops.empty() && !growth.isHuge(obstacle) && isRepeated(obstacle))
      return {};
  }
  // A row needs a long axis, for the lanes.
  if (loops.size() > 1 &&
      llvm::all_of(llvm::seq<unsigned>(sink.extents.size()),
                   [&](unsigned loop) {
                     return llvm::is_contained(loops, loop) ||
                            sink.isShorter(loop, kMinLaneExtent);
                   }))
    loops.pop_back();

  std::optional<unsigned> longest;
  for (unsigned loop : llvm::seq<unsigned>(sink.extents.size()))
    if (sumsLoop(sink, loop) &&
        (!longest || sink.extents[loop] > sink.extents[*longest]) &&
        isTraced(loop))
      longest = loop;
  if (!longest || !canCarry(sink, countIndices(sink, *longest)))
    return loops;
  if (loops.empty() ||
      (countIndices(sink, *longest) > kMaxAspect * countIndices(sink, loops) &&
       !feedsOutgrowing(sink)))
    return {*longest};
  return loops;
}

void StreamFinder::collect(const TensorNest &nest,
                           SetVector<Value> &tensors) const {
  for (const TensorRead &read : nest.reads) {
    if (!growth.outgrows(read.root) || tensors.contains(read.root))
      continue;
    collect(*growth.findProducer(read.root), tensors);
    tensors.insert(read.root);
  }
}

/// A stream has at most this many tensors and sinks, which bounds the size of
/// its kernel.
constexpr size_t kMaxStreamOps = 24;

bool StreamFinder::open(const TensorNest &sink) {
  derived.clear();
  RowStream stream;
  collect(sink, stream.tensors);
  obstacle = stream.tensors.back();
  if (stream.tensors.size() >= kMaxStreamOps)
    return false;
  SmallVector<unsigned> loops = chooseRowLoops(sink);
  if (loops.empty())
    return false;
  for (unsigned loop : loops)
    trace(sink, loop, stream.rows.emplace_back());
  stream.sinks = {&sink};
  if (sumsLoop(sink, loops.back()))
    stream.carried.insert(&sink);
  streams.push_back(std::move(stream));
  return true;
}

/// Adds a sink to the last stream if it needs some of the same tensors, and can
/// take the same rows. It may leave the stream fewer axes, if those have many
/// indices.
bool StreamFinder::join(const TensorNest &sink) {
  if (derived.empty())
    return false;
  RowStream &stream = streams.back();
  SetVector<Value> own, all = stream.tensors;
  collect(sink, own);
  collect(sink, all);
  if (all.size() == own.size() + stream.tensors.size() ||
      all.size() + stream.sinks.size() >= kMaxStreamOps)
    return false;

  SmallVector<RowAxis, 1> rows;
  SmallVector<unsigned> loops;
  for (const RowAxis &row : stream.rows) {
    size_t count = rows.size();
    for (unsigned loop : llvm::seq<unsigned>(sink.extents.size())) {
      RowAxis extended = row;
      if (trace(sink, loop, extended)) {
        rows.push_back(std::move(extended));
        loops.push_back(loop);
        break;
      }
    }
    if (rows.size() == count)
      break;
  }
  auto isSummed = [&](unsigned loop) { return sumsLoop(sink, loop); };
  // Rows that the sink keeps apart serve it better than those that it sums.
  size_t kept = llvm::find_if(loops, isSummed) - loops.begin();
  bool carries =
      kept < loops.size() &&
      countIndices(sink, ArrayRef(loops).take_front(kept)) < kManyRows &&
      canCarry(sink,
               countIndices(sink, llvm::filter_to_vector(loops, isSummed)));
  if (!carries)
    loops.truncate(kept);
  if (loops.size() < stream.rows.size() &&
      countIndices(sink, loops) < kManyRows)
    return false;
  rows.truncate(loops.size());
  stream.rows = std::move(rows);
  stream.tensors = std::move(all);
  stream.sinks.push_back(&sink);
  if (carries)
    stream.carried.insert(&sink);
  return true;
}

Value StreamFinder::visit(Block &block) {
  for (Operation &op : block) {
    if (const TensorNest *nest = growth.find(&op); nest && isSink(*nest)) {
      if (!join(*nest) && !open(*nest))
        return obstacle;
      derived.insert(op.getResult(0));
    } else if (isDerived(&op, /*countsInputs=*/true)) {
      // An op with effects could not wait until the stream has ended.
      if (isMemoryEffectFree(&op))
        derived.insert_range(op.getResults());
      else
        derived.clear();
    }
  }
  return {};
}

/// Returns a tensor that several streams would compute, but that is better
/// stored, or else null.
static Value findRepeated(ArrayRef<RowStream> streams, const Growth &growth) {
  // Without this limit, an iteration that updates a matrix would repeat all its
  // earlier steps in each later one.
  constexpr int kMaxRepeated = 4;
  DenseSet<Value> seen;
  for (const RowStream &stream : streams) {
    int repeated = 0;
    for (Value tensor : llvm::reverse(stream.tensors))
      if (!seen.insert(tensor).second &&
          (!growth.isHuge(tensor) || ++repeated > kMaxRepeated))
        return tensor;
  }
  return {};
}

SmallVector<RowStream, 0> codegen::findStreams(Growth &growth) {
  SetVector<Block *> blocks;
  for (const TensorNest &nest : growth.getNests())
    if (growth.outgrows(getResult(nest)))
      blocks.insert(nest.op->getBlock());
  while (true) {
    SmallVector<RowStream, 0> streams;
    Value stored;
    for (Block *block : blocks)
      if (!stored)
        stored = StreamFinder(growth, streams).visit(*block);
    if (!stored)
      stored = findRepeated(streams, growth);
    if (!stored)
      return streams;
    growth.store(stored);
  }
}
