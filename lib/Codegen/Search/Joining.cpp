//===- Joining.cpp - Which nests become a chain ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/Joining.h"

#include "Analysis/Attention.h"
#include "Machine/Division.h"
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

/// The fewest shared indices with which a chain loads its threads evenly.
static double getMinIndices(const Kernel &chain, const ChainPlan &draft,
                            const SearchOptions &options) {
  constexpr int64_t kIndicesPerThread = 8;
  int64_t threads = options.getLikelyThreads();
  int64_t busy = getUsefulThreads(
      options.machine, estimateChainCycles(chain, options.machine), threads);
  // Steps without a product lose nothing in tasks of one index, and apart they
  // would take a launch each. So many threads need no more than one each.
  return static_cast<double>(
      std::max(kIndicesPerThread * std::min<int64_t>(threads, 2),
               draft.minIndices > 1 ? kIndicesPerThread * busy : busy));
}

/// Whether a sum of floats computes a factor from constant integers.
static bool widensWeights(const Problem &nest) {
  return nest.sum && nest.sum->update && isa<FloatType>(nest.sum->getType()) &&
         llvm::any_of(nest.sum->factors, [](const Factor &factor) {
           return llvm::any_of(factor.reads, [](const Operand &read) {
             return read.isConstant && read.getElementType().isInteger();
           });
         });
}

/// Whether threads that divide the outermost shared axis would write into the
/// same cache lines throughout, as if they each took one channel of all pixels.
static bool interleavesWrites(const Problem &nest, ArrayRef<Axis> shared) {
  AxisSizes extents = nest.getEstimates();
  auto isLong = [&](Axis axis) { return extents[axis] > 1; };
  const Operand &write = nest.writes.front();
  Axes written = write.getOrder();
  const Axis *divided = llvm::find_if(shared, isLong);
  return divided != shared.end() && write.dependsOn(*divided) &&
         write.getByteStride(*divided) < kLineBytes &&
         *llvm::find_if(written, isLong) != *divided;
}

/// Whether keeping the intermediates in a cache gains more than it costs.
static bool isWorthwhile(const Kernel &chain, const SearchOptions &options) {
  // To avoid storing huge intermediates, tasks may read again up to this many
  // times their bytes.
  constexpr double kMaxRepetition = 8;
  // Narrow weights serve language models, which multiply one row far more often
  // than the likely number. Only a product by itself gets a version for that.
  if (llvm::any_of(chain.nests, widensWeights))
    return false;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared))
    if (interleavesWrites(nest, axes))
      return false;
  ChainPlan draft = draftChainPlan(chain, options.machine);
  Shape bounds = draft.getBounds(chain);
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
         (outgrows || indices >= getMinIndices(chain, draft, options));
}

/// Whether the intermediates of one shared index have several dynamic extents,
/// as a whole matrix of attention scores has.
static bool growsQuadratically(const Kernel &chain) {
  return getIntermediateBytes(chain).getPolynomial().getDegree() > 1;
}

/// Joins nests for as long as the cost model expects a gain.
static std::optional<Kernel> joinForSpeed(ArrayRef<MatchedNest> nests,
                                          const SearchOptions &options) {
  // This many nests bound the size of a kernel, and so the time to compile it.
  constexpr size_t kMaxNests = 12;
  Chain chain(nests.front());
  std::optional<Kernel> joined;
  for (const MatchedNest &nest : nests.take_front(kMaxNests).drop_front()) {
    if (!chain.append(nest))
      break;
    Kernel longer = chain.getKernel();
    // A further nest may share fewer axes, which makes every task larger.
    if (!isWorthwhile(longer, options) ||
        (joined && !growsQuadratically(*joined) && growsQuadratically(longer)))
      break;
    joined = std::move(longer);
  }
  return joined;
}

static bool isProduct(const MatchedNest &nest) {
  return nest.problem.sum && nest.problem.sum->update &&
         nest.problem.sum->update->arithmetic.semiring == Semiring::PlusTimes;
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

/// If the nests start with a long attention, returns those from the product
/// that gives the scores to the one that weighs the values. Otherwise returns
/// none.
static ArrayRef<MatchedNest> findAttention(ArrayRef<MatchedNest> nests) {
  // An attention with masks has about this many nests if nothing is fused.
  constexpr size_t kMaxNests = 32;
  if (!isProduct(nests.front()))
    return {};
  ArrayRef<MatchedNest> later = nests.take_front(kMaxNests).drop_front(),
                        between = later.take_until(isProduct);
  const MatchedNest *reduction =
      llvm::find_if(between, [](const MatchedNest &nest) {
        return nest.problem.sum.has_value();
      });
  if (between.size() == later.size() || reduction == between.end() ||
      !describeScores(nests.front().problem, *reduction->problem.sum).areLong())
    return {};
  return nests.take_front(between.size() + 2);
}

/// Whether a chain holds the whole of an attention that starts at the nest
/// `first`, in such a way that each task keeps only some rows of the scores.
static bool streamsScores(const Kernel &chain, size_t first, size_t numNests) {
  if (first + numNests > chain.nests.size())
    return false;
  for (size_t index : llvm::seq(first, first + numNests - 1)) {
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

/// Joins nests for the calls in which none broadcasts another's result. Such a
/// broadcast is rare, but a mask with dynamic extents leaves it possible.
static std::optional<Kernel> joinUnstretched(ArrayRef<MatchedNest> nests) {
  auto isIntermediate = [&](const Operand &operand) {
    return llvm::any_of(nests, [&](const MatchedNest &nest) {
      return nest.problem.writes.front().buffer == operand.buffer;
    });
  };
  SmallVector<MatchedNest, 0> usual(nests);
  Extent condition = assumeUnstretched(
      llvm::map_to_vector(usual,
                          [](MatchedNest &nest) { return &nest.problem; }),
      isIntermediate);
  std::optional<Kernel> chain =
      condition.getConstant() ? std::nullopt : joinAll(usual);
  if (chain)
    chain->guard = condition;
  return chain;
}

/// Joins the nests of an attention whatever that costs, since its scores would
/// take memory that is quadratic in the length.
static std::optional<Kernel> joinAttention(ArrayRef<MatchedNest> nests) {
  for (auto join : {joinAll, joinUnstretched})
    if (std::optional<Kernel> chain = join(nests);
        chain && streamsScores(*chain, 0, nests.size()))
      return chain;
  return std::nullopt;
}

/// If the first nest starts a stream, returns the nests up to the last one that
/// reads a tensor of that stream. Otherwise returns none.
static ArrayRef<MatchedNest> findStream(ArrayRef<MatchedNest> nests) {
  // A stream has fewer nests than these, with the small ones between its sinks.
  constexpr size_t kMaxNests = 48;
  if (!isStreamed(nests.front()))
    return {};
  size_t count = 1;
  for (size_t writer = 0; writer < count; ++writer)
    if (isStreamed(nests[writer]))
      for (size_t reader = count; reader < std::min(nests.size(), kMaxNests);
           ++reader)
        if (llvm::is_contained(nests[reader].problem.getBuffers(),
                               nests[writer].problem.writes.front().buffer))
          count = reader + 1;
  return nests.take_front(count > 1 ? count : 0);
}

/// Whether a chain stores none of the tensors of a stream.
static bool holdsStream(const Kernel &chain, ArrayRef<MatchedNest> stream) {
  return llvm::all_of(stream, [&](const MatchedNest &nest) {
    return !isStreamed(nest) ||
           llvm::is_contained(chain.temporaries,
                              nest.problem.writes.front().buffer);
  });
}

/// If the nests from `first` on start an attention or a stream that `chain`
/// would store, returns a chain of just that.
static std::optional<Kernel> joinForMemory(ArrayRef<MatchedNest> nests,
                                           size_t first,
                                           const std::optional<Kernel> &chain) {
  ArrayRef<MatchedNest> attention = findAttention(nests.drop_front(first));
  if (!attention.empty() &&
      !(chain && streamsScores(*chain, first, attention.size())))
    if (std::optional<Kernel> whole = joinAttention(attention))
      return whole;
  ArrayRef<MatchedNest> stream = findStream(nests.drop_front(first));
  if (stream.empty() || (chain && holdsStream(*chain, stream)))
    return std::nullopt;
  return joinAll(stream);
}

std::optional<Kernel> codegen::joinChain(ArrayRef<MatchedNest> nests,
                                         const SearchOptions &options) {
  std::optional<Kernel> chain = joinForSpeed(nests, options);
  // A chain that would end within a stream ends before it instead.
  for (size_t first : llvm::seq<size_t>(chain ? chain->nests.size() : 1))
    if (std::optional<Kernel> whole = joinForMemory(nests, first, chain))
      return first == 0 ? whole
                        : joinForSpeed(nests.take_front(first), options);
  return chain;
}
