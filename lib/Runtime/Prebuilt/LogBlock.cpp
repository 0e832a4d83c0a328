//===- LogBlock.cpp - One block of a step in the semiring log -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/LogBlock.h"
#include "Algebra/LogShifts.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

namespace {
/// One number for each of a kernel's loops.
using PerLoop = std::array<int64_t, kNumLoops>;

/// Some of a kernel's loops, each with its strides in `N` arrays.
template <size_t N>
class Traversal {
public:
  using Offsets = std::array<int64_t, N>;

  /// The loops of extent 1 are left out, and the others follow the order in
  /// which the first array lies in memory.
  Traversal(const PerLoop &extents, const std::array<PerLoop, N> &strides) {
    for (size_t index = 0; index < kNumLoops; ++index) {
      loops[index].extent = extents[index];
      for (size_t array = 0; array < N; ++array)
        loops[index].strides[array] = strides[array][index];
    }
    llvm::sort(loops, [](const StridedLoop &lhs, const StridedLoop &rhs) {
      return std::pair(lhs.extent > 1, -std::abs(lhs.strides[0])) <
             std::pair(rhs.extent > 1, -std::abs(rhs.strides[0]));
    });
  }

  /// Calls `visit` with the offsets of each iteration of the outer loops, and
  /// with the innermost loop's extent and strides.
  template <typename Visit>
  void forEachRow(Visit visit) const {
    for (int64_t i = 0; i < loops[0].extent; ++i)
      for (int64_t j = 0; j < loops[1].extent; ++j)
        for (int64_t k = 0; k < loops[2].extent; ++k) {
          Offsets first;
          for (size_t array = 0; array < N; ++array)
            first[array] = i * loops[0].strides[array] +
                           j * loops[1].strides[array] +
                           k * loops[2].strides[array];
          visit(first, loops[3].extent, loops[3].strides);
        }
  }

  /// Calls `visit` with the offsets of each iteration.
  template <typename Visit>
  void forEach(Visit visit) const {
    forEachRow([&](Offsets offsets, int64_t count, Offsets strides) {
      for (int64_t index = 0; index < count; ++index) {
        visit(offsets);
        for (size_t array = 0; array < N; ++array)
          offsets[array] += strides[array];
      }
    });
  }

private:
  struct StridedLoop {
    int64_t extent;
    Offsets strides;
  };
  std::array<StridedLoop, kNumLoops> loops;
};

/// The arrays in scratch memory: the exponentials and the shifts of each
/// factor, the plain sums, and the terms of one result.
enum ScratchArray : uint8_t {
  Exponentials,
  Shifts = Exponentials + 2,
  PlainSums = Shifts + 2,
  Terms,
  kNumScratchArrays
};

/// One run of a block, whose elements have the type `Real`.
template <typename Real>
class LogBlockRunner {
public:
  LogBlockRunner(const LogBlock &block, const Nest &nest);

  void run(std::array<const Real *, 2> factors, Real *out, bool continues);

private:
  static constexpr Element kElement =
      std::is_same_v<Real, float> ? Element::F32 : Element::F64;
  static constexpr LogShiftLimits kLimits = LogShiftLimits::of(kElement);

  Real *getArray(size_t array) const {
    return reinterpret_cast<Real *>(block.scratch + offsets[array]);
  }
  void exponentiate(Real *values, int64_t count) const;
  void prepare(Role role, const Real *factor);
  double sumExactly(const Traversal<2> &terms, const Real *lhs,
                    const Real *rhs) const;

  const LogBlock &block;
  const Form &form;
  std::array<int64_t, kNumScratchArrays + 1> offsets;
  /// The extents, with 1 for each loop that is not of that kind.
  PerLoop kept, summed;
  /// The block as it is given, and as it lies in scratch memory. A stride is 0
  /// wherever a tensor does not vary.
  Nest given, dense;
  std::array<PerLoop, 2> shiftStrides = {};
};
} // namespace

/// The elements of each array in scratch memory, for a block of some sizes.
static std::array<int64_t, kNumScratchArrays>
countScratchElements(const Form &form, const PerLoop &sizes) {
  std::array<int64_t, kNumScratchArrays> counts;
  counts.fill(1);
  for (auto [loop, size] : llvm::zip(form.loops, sizes)) {
    counts[loop.isSummed() ? Terms : PlainSums] *= size;
    for (Role role : {Lhs, Rhs}) {
      if (loop.walks[role] == Walk::None)
        continue;
      counts[Exponentials + role] *= size;
      counts[Shifts + role] *= loop.isSummed() ? 1 : size;
    }
  }
  return counts;
}

/// The offset of each of those arrays in bytes, and then their end.
static std::array<int64_t, kNumScratchArrays + 1>
layOutScratch(const StepProblem &problem, const Form &form,
              const Blocks &blocks) {
  PerLoop sizes;
  for (auto [group, size] : llvm::enumerate(sizes))
    size = blocks.getGroupSize(group);
  std::array<int64_t, kNumScratchArrays + 1> offsets = {};
  for (auto [index, count] : llvm::enumerate(countScratchElements(form, sizes)))
    offsets[index + 1] =
        offsets[index] +
        static_cast<int64_t>(llvm::alignTo(
            count * getInfo(problem.getComputed()).bytes, kLineBytes));
  return offsets;
}

/// Strides without gaps for the loops whose extent is not 1. They keep the
/// order of `strides`, and a loop with a unit walk stays innermost.
static PerLoop layOutDensely(const Form &form, Role role,
                             const PerLoop &extents, const PerLoop &strides) {
  std::array<size_t, kNumLoops> order = {0, 1, 2, 3};
  auto getKey = [&](size_t loop) {
    return std::pair(form.loops[loop].walks[role] != Walk::Unit,
                     std::abs(strides[loop]));
  };
  llvm::sort(order,
             [&](size_t lhs, size_t rhs) { return getKey(lhs) < getKey(rhs); });
  PerLoop dense = {};
  int64_t count = 1;
  for (size_t loop : order)
    if (extents[loop] > 1)
      dense[loop] = std::exchange(count, count * extents[loop]);
  return dense;
}

/// Sets the extent of each loop along which an array does not vary to 1.
static PerLoop keepVarying(PerLoop extents, const PerLoop &strides) {
  for (auto [extent, stride] : llvm::zip(extents, strides))
    extent = stride == 0 ? 1 : extent;
  return extents;
}

static int64_t multiplyAll(const PerLoop &extents) {
  return extents[0] * extents[1] * extents[2] * extents[3];
}

/// Returns `log(exp(lhs) + exp(rhs))`.
static double addLogarithms(double lhs, double rhs) {
  // The difference of two equal infinities would be NaN.
  double distance = lhs == rhs ? 0 : std::abs(lhs - rhs);
  return std::max(lhs, rhs) + std::log1p(std::exp(-distance));
}

template <typename Real>
LogBlockRunner<Real>::LogBlockRunner(const LogBlock &block, const Nest &nest)
    : block(block), form(block.set.getFormsFor(kElement)[*block.blocks.form]),
      offsets(layOutScratch(block.problem, form, block.blocks)), given(nest),
      dense(nest) {
  for (auto [index, loop] : llvm::enumerate(form.loops)) {
    int64_t extent = nest.extents[index];
    kept[index] = loop.isSummed() ? 1 : extent;
    summed[index] = loop.isSummed() ? extent : 1;
    for (auto [walk, strides] : llvm::zip(loop.walks, given.strides))
      if (walk != Walk::Strided || extent == 1)
        strides[index] = walk == Walk::Unit && extent > 1;
  }
  dense.strides[Out] = layOutDensely(form, Out, kept, given.strides[Out]);
  for (Role role : {Lhs, Rhs}) {
    const PerLoop &strides = given.strides[role];
    dense.strides[role] =
        layOutDensely(form, role, keepVarying(nest.extents, strides), strides);
    shiftStrides[role] =
        layOutDensely(form, role, keepVarying(kept, strides), strides);
  }
}

template <typename Real>
void LogBlockRunner<Real>::exponentiate(Real *values, int64_t count) const {
  Nest nest;
  nest.extents.back() = count;
  block.set.table[getExponentialIndex(kElement)](values, nullptr, values,
                                                 nullptr, &nest);
}

/// Finds the shifts of a factor, and the exponentials of what they leave. A
/// shift ignores NaN, which stays in the exponentials.
template <typename Real>
void LogBlockRunner<Real>::prepare(Role role, const Real *factor) {
  Real *shifts = getArray(Shifts + role),
       *lowered = getArray(Exponentials + role);
  PerLoop extents = keepVarying(given.extents, given.strides[role]);
  std::fill_n(shifts, multiplyAll(keepVarying(kept, given.strides[role])),
              -INFINITY);
  Traversal<3> elements(
      extents, {dense.strides[role], given.strides[role], shiftStrides[role]});
  auto lower = [](Real value, Real shift) {
    value -= shift == -INFINITY ? 0 : shift;
    return value < static_cast<Real>(kLimits.leastExponent) ? -INFINITY : value;
  };
  // A row is dense. It has either one shift, or a dense row of them.
  elements.forEachRow([&](auto first, int64_t count, auto strides) {
    const Real *from = factor + first[1];
    Real *row = shifts + first[2], largest = *row;
    for (int64_t index = 0; index < count && strides[2] == 0; ++index)
      largest = std::max(largest, from[index * strides[1]]);
    *row = largest;
    for (int64_t index = 0; index < count && strides[2] != 0; ++index)
      row[index] = std::max(row[index], from[index * strides[1]]);
  });
  elements.forEachRow([&](auto first, int64_t count, auto strides) {
    const Real *from = factor + first[1], *row = shifts + first[2];
    Real *to = lowered + first[0];
    if (Real shift = *row; strides[2] == 0)
      for (int64_t index = 0; index < count; ++index)
        to[index] = lower(from[index * strides[1]], shift);
    else
      for (int64_t index = 0; index < count; ++index)
        to[index] = lower(from[index * strides[1]], row[index]);
  });
  exponentiate(lowered, multiplyAll(extents));
}

/// Computes one result, with its largest term as the shift.
template <typename Real>
double LogBlockRunner<Real>::sumExactly(const Traversal<2> &terms,
                                        const Real *lhs,
                                        const Real *rhs) const {
  Real *first = getArray(Terms), *end = first, largest = -INFINITY;
  bool hasNaN = false;
  terms.forEach([&](auto offsets) {
    Real term = *end++ = lhs[offsets[Lhs]] + rhs[offsets[Rhs]];
    largest = std::max(largest, term);
    hasNaN |= std::isnan(term);
  });
  if (hasNaN || std::isinf(largest))
    return hasNaN ? NAN : largest;
  // Most terms are far below the largest, and need no exponential.
  int64_t count = 0;
  for (Real term : llvm::make_range(first, end)) {
    first[count] = term - largest;
    count += first[count] >= static_cast<Real>(kLimits.leastExponent);
  }
  exponentiate(first, count);
  return largest + std::log(std::accumulate(first, first + count, 0.0));
}

template <typename Real>
void LogBlockRunner<Real>::run(std::array<const Real *, 2> factors, Real *out,
                               bool continues) {
  static constexpr Real kNoFactor = 0, kNoScalars[2] = {};
  if (!block.problem.hasRhs)
    factors[Rhs] = &kNoFactor;
  for (Role role : {Lhs, Rhs})
    if (!block.isPrepared[role])
      prepare(role, factors[role]);
  const Real *lhsShifts = getArray(Shifts + Lhs),
             *rhsShifts = getArray(Shifts + Rhs);
  Real *sums = getArray(PlainSums);
  block.set.getSum(*block.blocks.form, kElement, Semiring::PlusTimes,
                   /*isScaled=*/false)(getArray(Exponentials + Lhs),
                                       getArray(Exponentials + Rhs), sums,
                                       kNoScalars, &dense);

  Traversal<2> terms(summed, {given.strides[Lhs], given.strides[Rhs]});
  Traversal<6>(kept,
               {dense.strides[Out], given.strides[Out], shiftStrides[Lhs],
                shiftStrides[Rhs], given.strides[Lhs], given.strides[Rhs]})
      .forEach([&](auto offsets) {
        auto [ofSum, ofResult, ofLhsShift, ofRhsShift, ofLhs, ofRhs] = offsets;
        Real sum = sums[ofSum];
        double value = double(lhsShifts[ofLhsShift]) + rhsShifts[ofRhsShift];
        Real &result = out[ofResult];
        // A factor of +inf or NaN makes the sum NaN, which is not trusted.
        bool isTrusted = sum >= static_cast<Real>(kLimits.leastSum),
             addsOld = continues;
        // An old result that cannot overflow joins the sum, to save a
        // logarithm.
        if (isTrusted && addsOld && value - result > kLimits.leastExponent) {
          sum += std::exp(static_cast<Real>(result - value));
          addsOld = false;
        }
        // If a shift is -inf and the sum is 0, then all terms are -inf.
        if (isTrusted)
          value += std::log(sum);
        else if (sum != 0 || value != -INFINITY)
          value = sumExactly(terms, factors[Lhs] + ofLhs, factors[Rhs] + ofRhs);
        result =
            static_cast<Real>(addsOld ? addLogarithms(value, result) : value);
      });
}

int64_t LogBlock::getScratchBytes(const StepProblem &problem,
                                  const KernelSet &set, const Blocks &blocks) {
  if (problem.semiring != Semiring::Log || !blocks.form)
    return 0;
  const Form &form = set.getFormsFor(problem.getComputed())[*blocks.form];
  return layOutScratch(problem, form, blocks).back();
}

double LogBlock::getCycles(const KernelSet &set, const Form &form,
                           const PerLoop &sizes) {
  auto counts = countScratchElements(form, sizes);
  const auto &rates = set.machine.rates.prebuilt;
  return rates.exponentialCycles *
             static_cast<double>(counts[Exponentials + Lhs] +
                                 counts[Exponentials + Rhs]) +
         rates.logarithmCycles * static_cast<double>(counts[PlainSums]);
}

template <typename Real>
static void runAs(const LogBlock &block, const char *lhs, const char *rhs,
                  char *out, const Nest &nest, bool continues) {
  LogBlockRunner<Real>(block, nest)
      .run({reinterpret_cast<const Real *>(lhs),
            reinterpret_cast<const Real *>(rhs)},
           reinterpret_cast<Real *>(out), continues);
}

void LogBlock::run(const char *lhs, const char *rhs, char *out,
                   const Nest &nest, bool continues) const {
  if (problem.getComputed() == Element::F32)
    runAs<float>(*this, lhs, rhs, out, nest, continues);
  else
    runAs<double>(*this, lhs, rhs, out, nest, continues);
}
