//===- Joining.cpp - Which steps become a chain ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/Joining.h"

#include "Analysis/Attention.h"
#include "Problem/Chaining.h"
#include "Problem/Stretching.h"
#include "Search/ChainSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Intermediates are huge if they take this many times the bytes that stay
/// resident in a core's cache.
constexpr double kHugeInCaches = 32;

/// The number of dynamic factors in the size of an operand.
static size_t getDegree(const Problem &nest, const Operand &operand) {
  size_t degree = 0;
  for (Axis axis : nest.getAxes())
    if (operand.dependsOn(axis))
      degree += nest.extents[axis].getPolynomial().getDegree();
  return degree;
}

/// Whether an intermediate grows faster with the dynamic extents than all that
/// the chain reads from outside, as attention scores do. It is then huge in
/// some calls, whatever the likely sizes are.
static bool outgrowsInputs(const Kernel &chain) {
  size_t intermediates = 0, inputs = 0;
  DenseSet<Value> written;
  for (const Problem &nest : chain.nests) {
    for (const Operand *operand : nest.getOperands()) {
      if (operand == &nest.writes.front() || !operand->buffer)
        continue;
      size_t &degree =
          written.contains(operand->buffer) ? intermediates : inputs;
      degree = std::max(degree, getDegree(nest, *operand));
    }
    written.insert(nest.writes.front().buffer);
  }
  return intermediates > inputs;
}

/// Whether keeping the intermediates in a cache gains more than it costs.
static bool isWorthwhile(const Kernel &chain, const SearchOptions &options) {
  // With fewer shared indices than this per thread, the load would be uneven.
  constexpr double kMinIndicesPerThread = 8;
  // To avoid storing huge intermediates, tasks may read again up to this many
  // times their bytes.
  constexpr double kMaxRepetition = 8;
  Shape bounds = draftChainPlan(chain, options.machine).getBounds(chain);
  double indices = 1, indicesInTask = 1, repeatedBytes = 0;
  for (auto [extent, bound] : llvm::zip(getSharedExtents(chain), bounds)) {
    indices *= static_cast<double>(extent.estimate());
    indicesInTask *=
        static_cast<double>(std::min(extent.estimate(), bound.estimate()));
  }
  // Tasks that cut the columns of a constant could not read it in packed
  // panels.
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared))
    if (Axes written = nest.writes.front().getOrder();
        nest.sum && !written.empty() &&
        llvm::is_contained(axes, written.back()))
      for (const Factor &factor : nest.sum->factors)
        if (nest.sum->factors.size() == 2 &&
            llvm::any_of(factor.reads, [&](const Operand &read) {
              return read.isConstant && read.dependsOn(written.back());
            }))
          return false;
  // Every task reads again, and may pack again, what it shares with others.
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared)) {
    AxisSizes extents = nest.getEstimates(), sizes = extents;
    for (auto [axis, bound] : llvm::zip(axes, llvm::drop_begin(bounds)))
      sizes[axis] = std::min(sizes[axis], bound.estimate());
    for (const Operand *operand : nest.getOperands())
      if (llvm::any_of(axes, [&](Axis axis) {
            return sizes[axis] < extents[axis] && !operand->dependsOn(axis);
          }))
        repeatedBytes += operand->getFootprint(sizes);
  }
  auto bytes = static_cast<double>(getIntermediateBytes(chain).estimate());
  double resident = options.machine.getResidentBytes();
  bool outgrows = outgrowsInputs(chain);
  bool isHuge =
      outgrows || (bytes * indices > kHugeInCaches * resident &&
                   bytes * indicesInTask > resident && indicesInTask > 1);
  return (bytes <= resident || isHuge) &&
         repeatedBytes <=
             bytes * indicesInTask * (isHuge ? kMaxRepetition : 1) &&
         (outgrows ||
          indices >= kMinIndicesPerThread *
                         static_cast<double>(options.getLikelyThreads()));
}

/// Whether the intermediates of one shared index have several dynamic extents,
/// as a whole matrix of attention scores has.
static bool growsQuadratically(const Kernel &chain) {
  return getIntermediateBytes(chain).getPolynomial().getDegree() > 1;
}

/// Joins steps for as long as the cost model expects a gain.
static std::optional<Kernel> joinForSpeed(ArrayRef<MatchedNest> steps,
                                          const SearchOptions &options) {
  // This many steps bound the size of a kernel, and so the time to compile it.
  constexpr size_t kMaxSteps = 12;
  Chain chain(steps.front());
  std::optional<Kernel> joined;
  for (const MatchedNest &step : steps.take_front(kMaxSteps).drop_front()) {
    if (!chain.append(step))
      break;
    Kernel longer = chain.getKernel();
    // A further step may share fewer axes, which makes every task larger.
    if (!isWorthwhile(longer, options) ||
        (joined && !growsQuadratically(*joined) && growsQuadratically(longer)))
      break;
    joined = std::move(longer);
  }
  return joined;
}

static bool isProduct(const MatchedNest &step) {
  return step.problem.sum && step.problem.sum->factors.size() == 2;
}

/// Returns the axes of a product's result on which one of its factors does not
/// depend. Those are the rows for one factor, and the columns for the other.
static Axes getAxesWithout(const Problem &product, size_t factor) {
  return llvm::filter_to_vector(product.getParallelAxes(), [&](Axis axis) {
    return !product.sum->factors[factor].dependsOn(axis);
  });
}

/// Describes the result of a product, given the reduction that normalizes it.
static Scores describeScores(const Problem &product, const Sum &reduction) {
  using Kind = vector::CombiningKind;
  return {product.getExtents(getAxesWithout(product, 1)),
          product.getExtents(getAxesWithout(product, 0)),
          product.getExtents(product.getSummedAxes()),
          product.getExtents(product.getParallelAxes()),
          llvm::is_contained({Kind::MAXNUMF, Kind::MAXIMUMF}, reduction.kind)};
}

/// If the steps start with a long attention, returns those from the product
/// that gives the scores to the one that weighs the values. Otherwise returns
/// none.
static ArrayRef<MatchedNest> findAttention(ArrayRef<MatchedNest> steps) {
  // An attention with masks has about this many steps if nothing is fused.
  constexpr size_t kMaxSteps = 32;
  if (!isProduct(steps.front()))
    return {};
  ArrayRef<MatchedNest> later = steps.take_front(kMaxSteps).drop_front(),
                        between = later.take_until(isProduct);
  const MatchedNest *reduction =
      llvm::find_if(between, [](const MatchedNest &step) {
        return step.problem.sum.has_value();
      });
  if (between.size() == later.size() || reduction == between.end() ||
      !describeScores(steps.front().problem, *reduction->problem.sum).areLong())
    return {};
  return steps.take_front(between.size() + 2);
}

/// Whether a chain holds the whole of an attention that starts at the nest
/// `first`, in such a way that each task keeps only some rows of the scores.
static bool streamsScores(const Kernel &chain, size_t first, size_t numSteps) {
  if (first + numSteps > chain.nests.size())
    return false;
  for (size_t index : llvm::seq(first, first + numSteps - 1)) {
    const Problem &nest = chain.nests[index];
    if (nest.getParallelAxes().size() > chain.shared[index].size() &&
        !llvm::is_contained(chain.temporaries, nest.writes.front().buffer))
      return false;
  }
  return llvm::any_of(chain.nests[first].sum->factors,
                      [&](const Factor &factor) {
                        return !factor.dependsOn(chain.shared[first].back());
                      });
}

static std::optional<Kernel> joinAll(ArrayRef<MatchedNest> steps) {
  Chain chain(steps.front());
  for (const MatchedNest &step : steps.drop_front())
    if (!chain.append(step))
      return std::nullopt;
  return chain.getKernel();
}

/// Joins steps for the calls in which none broadcasts another's result. Such a
/// broadcast is rare, but a mask with dynamic extents leaves it possible.
static std::optional<Kernel> joinUnstretched(ArrayRef<MatchedNest> steps) {
  auto isIntermediate = [&](const Operand &operand) {
    return llvm::any_of(steps, [&](const MatchedNest &step) {
      return step.problem.writes.front().buffer == operand.buffer;
    });
  };
  SmallVector<MatchedNest, 0> usual(steps);
  Extent condition = assumeUnstretched(
      llvm::map_to_vector(usual,
                          [](MatchedNest &step) { return &step.problem; }),
      isIntermediate);
  std::optional<Kernel> chain =
      condition.getConstant() ? std::nullopt : joinAll(usual);
  if (chain)
    chain->guard = condition;
  return chain;
}

/// Joins the steps of an attention whatever that costs, since its scores would
/// take memory that is quadratic in the length.
static std::optional<Kernel> joinAttention(ArrayRef<MatchedNest> steps) {
  for (auto join : {joinAll, joinUnstretched})
    if (std::optional<Kernel> chain = join(steps);
        chain && streamsScores(*chain, 0, steps.size()))
      return chain;
  return std::nullopt;
}

std::optional<Kernel> codegen::joinChain(ArrayRef<MatchedNest> steps,
                                         const SearchOptions &options) {
  std::optional<Kernel> chain = joinForSpeed(steps, options);
  for (size_t first : llvm::seq<size_t>(chain ? chain->nests.size() : 1)) {
    ArrayRef<MatchedNest> attention = findAttention(steps.drop_front(first));
    if (attention.empty() ||
        (chain && streamsScores(*chain, first, attention.size())))
      continue;
    // A chain that would end within an attention ends before it instead.
    if (std::optional<Kernel> whole = joinAttention(attention))
      return first == 0 ? whole
                        : joinForSpeed(steps.take_front(first), options);
  }
  return chain;
}
