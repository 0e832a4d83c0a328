//===- Chaining.cpp - Nests that share their outer axes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Chaining.h"

#include "Symbolic/Strides.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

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

/// Finds the shared axes of `next` from its read of a buffer that nest `writer`
/// has written. The axes of all nests are split until their extents match.
void Chain::alignAxes(Problem &next, const Operand &read, size_t writer) {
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
  keepAxes(std::min<size_t>(shared.front().size(),
                            llvm::find_if(own, [&](Axis axis) {
                              return next.isSummed[axis];
                            }) - own.begin()));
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

bool Chain::append(MatchedNest next) {
  Problem &problem = next.problem;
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
      alignAxes(problem, *read, *writer);
    if (shared.size() == nests.size() || read->offset != write.offset)
      return false;
    keepAxes(countLeading(problem, *read, shared.back()));
    for (auto [written, taken] : llvm::zip(shared[*writer], shared.back()))
      if (!problem.getPool().provesEqual(write.strides[written],
                                         read->strides[taken]))
        return false;
  }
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
