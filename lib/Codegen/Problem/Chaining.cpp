//===- Chaining.cpp - Nests that share their outer axes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Chaining.h"

#include "Problem/StreamMarks.h"
#include "Symbolic/Strides.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

bool codegen::isStreamed(const MatchedNest &nest) {
  return nest.ops.back()->hasAttr(kStreamedAttrName);
}

bool codegen::isCarried(const Problem &nest, ArrayRef<Axis> shared) {
  return nest.sum &&
         llvm::any_of(shared, [&](Axis axis) { return nest.isSummed[axis]; });
}

bool codegen::accumulates(const Problem &nest) {
  if (!nest.sum || nest.sum->subtotal || nest.reads.size() != 1 ||
      nest.writes.size() != 1)
    return false;
  const Operand &old = nest.reads.front(), &write = nest.writes.front();
  Operation *combiner = write.scalar.getDefiningOp();
  return combiner && old.buffer == write.buffer && old.offset == write.offset &&
         old.strides == write.strides && combiner->getNumOperands() == 2 &&
         llvm::is_contained(combiner->getOperands(), old.scalar) &&
         llvm::is_contained(combiner->getOperands(),
                            nest.sum->totals.front()) &&
         nest.sum->kind == (isa<complex::AddOp>(combiner)
                                ? vector::CombiningKind::ADD
                                : linalg::getCombinerOpKind(combiner));
}

Chain::Chain(const MatchedNest &first) : nests{first} {
  const Problem &problem = first.problem;
  shared = {
      problem.writes.front().getDenseOrder(problem.extents).value_or(Axes())};
}

std::optional<size_t> Chain::findWriter(Value buffer) const {
  for (auto [index, nest] : llvm::enumerate(nests))
    if (nest.problem.writes.front().buffer == buffer)
      return index;
  return std::nullopt;
}

void Chain::keepAxes(size_t count) {
  for (Axes &axes : shared)
    axes.truncate(std::min(count, axes.size()));
}

/// Counts how many of the axes, from the first on, are also the outermost axes
/// of the operand's memory. The count is 0 unless the operand is dense.
static size_t countLeading(const Problem &problem, const Operand &operand,
                           ArrayRef<Axis> axes) {
  Axes order = operand.getDenseOrder(problem.extents).value_or(Axes());
  return std::mismatch(axes.begin(), axes.end(), order.begin(), order.end())
             .first -
         axes.begin();
}

/// Counts how many of a nest's axes, from the first on, can be shared. Those
/// end before the first summed one, or for a carried sum once they are long
/// enough.
static size_t countShareable(const Problem &nest, ArrayRef<Axis> axes,
                             bool mayCarry) {
  // So many indices give each of several threads some tasks.
  constexpr double kManyIndices = 64;
  size_t count =
      llvm::find_if(axes, [&](Axis axis) { return nest.isSummed[axis]; }) -
      axes.begin();
  if (!mayCarry || count == axes.size())
    return count;
  AxisSizes extents = nest.getEstimates();
  do
    ++count;
  while (count < axes.size() &&
         getVolume(extents, axes.take_front(count)) < kManyIndices);
  return count;
}

/// Finds the shared axes of `next` from its read of a buffer that nest `writer`
/// has written. The axes of all nests are split until their extents match.
void Chain::alignAxes(Problem &next, const Operand &read, size_t writer,
                      bool mayCarry) {
  const Problem &producer = nests[writer].problem;
  Shape source = producer.getExtents(
      producer.writes.front().getDenseOrder(producer.extents).value_or(Axes()));
  Axes order = read.getDenseOrder(next.extents).value_or(Axes());
  Shape target = next.getExtents(order);
  size_t count = shared.front().size();
  ExtentPool &pool = next.getPool();
  source.push_back(pool.product(ArrayRef(source).drop_front(count)));
  source.erase(source.begin() + count, source.end() - 1);

  std::optional<Refinement> common = Refinement::find(source, target);
  // The axes inside the shared ones need not match, so they count as one. While
  // no common split exists, the innermost shared axis is given up to them.
  for (; !common && !target.empty() && count > 0;
       common = Refinement::find(source, target)) {
    source[count - 1] = source[count - 1] * source.pop_back_val();
    keepAxes(--count);
  }
  if (!common || count == 0)
    return keepAxes(0);
  for (auto [nest, axes] : llvm::zip(nests, shared))
    axes = nest.problem.refine(axes, common->sourceGroups, common->factors);
  Axes own = next.refine(order, common->targetGroups, common->factors);
  shared.push_back(own);
  keepAxes(
      std::min(shared.front().size(), countShareable(next, own, mayCarry)));
}

/// Whether each read of a sum's factors has these axes outermost.
static bool sumsRows(const Problem &problem, ArrayRef<Axis> axes) {
  return problem.sum &&
         llvm::none_of(axes,
                       [&](Axis axis) { return problem.isSummed[axis]; }) &&
         llvm::all_of(problem.sum->factors, [&](const Factor &factor) {
           return llvm::all_of(factor.reads, [&](const Operand &read) {
             return !read.buffer ||
                    countLeading(problem, read, axes) == axes.size();
           });
         });
}

/// Finds the shared axes of a nest that reads no result of the chain, if it
/// sums the same rows as the last nest. A mean and a variance then load them
/// once.
void Chain::alignWithSibling(const Problem &next) {
  const Problem &last = nests.back().problem;
  if (!next.sum || !sumsRows(last, shared.back()))
    return;
  for (const Operand &read : next.sum->factors.front().reads) {
    Axes own = read.getOrder();
    own.truncate(std::min(own.size(), shared.back().size()));
    if (read.buffer && llvm::is_contained(last.getBuffers(), read.buffer) &&
        next.getExtents(own) == last.getExtents(shared.back()) &&
        sumsRows(next, own))
      return shared.push_back(own);
  }
}

/// Finds the shared axes of a nest that reads no result of the chain, if it
/// starts another tensor of the same stream. That has the same rows outermost.
void Chain::alignWithSource(const Problem &next) {
  Axes own = next.writes.front().getDenseOrder(next.extents).value_or(Axes());
  Shape ours = nests.front().problem.getExtents(shared.front()),
        theirs = next.getExtents(own);
  shared.push_back(own);
  keepAxes(std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end())
               .first -
           ours.begin());
}

bool Chain::append(MatchedNest next) {
  Problem &problem = next.problem;
  bool mayCarry =
      next.ops.back()->hasAttr(kCarriedAttrName) && accumulates(problem);
  if (problem.writes.size() != 1 || nests.front().problem.writes.size() != 1)
    return false;
  for (const MatchedNest &nest : nests) {
    for (Value buffer : nest.problem.getBuffers())
      if (!areDistinct(buffer, problem.writes.front().buffer))
        return false;
    for (const auto &[name, table] : problem.tables)
      if (!areDistinct(table.buffer, nest.problem.writes.front().buffer))
        return false;
  }

  // A task may read only the part of each buffer that it has written itself.
  for (const Operand *read : problem.getOperands()) {
    std::optional<size_t> writer = findWriter(read->buffer);
    if (!writer) {
      if (!llvm::all_of(nests, [&](const MatchedNest &nest) {
            return areDistinct(read->buffer,
                               nest.problem.writes.front().buffer);
          }))
        return false;
      continue;
    }
    const Problem &producer = nests[*writer].problem;
    const Operand &write = producer.writes.front();
    keepAxes(countLeading(producer, write, shared[*writer]));
    if (shared.size() == nests.size() && !shared.front().empty())
      alignAxes(problem, *read, *writer, mayCarry);
    if (shared.size() == nests.size() || read->offset != write.offset)
      return false;
    keepAxes(countLeading(problem, *read, shared.back()));
    for (auto [written, taken] : llvm::zip(shared[*writer], shared.back()))
      if (!problem.getPool().provesEqual(write.strides[written],
                                         read->strides[taken]))
        return false;
  }
  if (shared.size() == nests.size() && isStreamed(next) &&
      llvm::any_of(nests, isStreamed))
    alignWithSource(problem);
  if (shared.size() == nests.size())
    alignWithSibling(problem);
  nests.push_back(std::move(next));
  return shared.size() == nests.size() && !shared.front().empty();
}

Kernel Chain::getKernel() const {
  Kernel kernel(nests.front().problem);
  kernel.shared.front() = shared.front();
  for (auto [nest, axes] : llvm::drop_begin(llvm::zip(nests, shared)))
    kernel.append(nest.problem, axes);

  // A task's part of a temporary must be one piece of memory, and must not be
  // read before the task has written it.
  for (auto [nest, axes] : llvm::zip(llvm::drop_end(nests), shared)) {
    const Operand &write = nest.problem.writes.front();
    if (isPrivateTo(write.buffer, nests) &&
        countLeading(nest.problem, write, axes) == axes.size() &&
        llvm::count(nest.problem.getBuffers(), write.buffer) == 1)
      kernel.temporaries.push_back(write.buffer);
  }
  return kernel;
}

std::optional<Kernel> codegen::joinAll(ArrayRef<MatchedNest> nests) {
  Chain chain(nests.front());
  for (const MatchedNest &nest : nests.drop_front())
    if (!chain.append(nest))
      return std::nullopt;
  return chain.getKernel();
}
