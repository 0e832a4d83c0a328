//===- StepProblem.cpp - What one step computes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/StepProblem.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

Result<StepProblem> StepProblem::get(const Contraction &contraction) {
  StepProblem problem;
  problem.hasRhs = contraction.operands.size() == 2;
  problem.element = contraction.element;
  problem.scaling = contraction.scaling;
  problem.semiring = contraction.semiring;
  std::vector<Loop> &loops = problem.loops;
  loops.reserve(contraction.extents.size());
  for (int64_t extent : contraction.extents)
    loops.push_back({extent, {}, /*isSummed=*/true});
  auto add = [&](Role role, const StridedTensor &tensor) {
    problem.stored[role] = tensor.element;
    for (auto [label, stride] : tensor.axes) {
      loops[label].strides[role] = stride;
      loops[label].isSummed &= role != Out;
    }
  };
  problem.stored[Rhs] = contraction.element;
  add(Lhs, contraction.operands.front());
  if (problem.hasRhs)
    add(Rhs, contraction.operands.back());
  add(Out, contraction.result);
  // Without an addition, `log` computes what the cheaper `max_plus` does.
  if (problem.semiring == Semiring::Log && problem.scaling == Scaling::None &&
      llvm::none_of(loops, std::mem_fn(&Loop::isSummed)))
    problem.semiring = Semiring::MaxPlus;

  auto continues = [](const Loop &outer, const Loop &inner) {
    return outer.isSummed == inner.isSummed &&
           llvm::all_of(llvm::seq<size_t>(kNumRoles), [&](size_t role) {
             return outer.strides[role] == inner.strides[role] * inner.extent;
           });
  };
  double work = 1;
  double terms = 1;
  for (const Loop &loop : loops) {
    work *= static_cast<double>(loop.extent);
    terms *= static_cast<double>(loop.isSummed ? loop.extent : 1);
  }
  // A running total in `log` is rounded after each block, and a large one would
  // lose the share of a late block. This many terms make a few dozen blocks.
  constexpr double kMostTermsInF32 = 8192;
  if (problem.semiring == Semiring::Log && terms > kMostTermsInF32)
    problem.element = Element::F64;
  if (work > static_cast<double>(INT64_MAX / 2))
    return invalid("a step of the einsum has ", work,
                   " terms, over the limit of int64");
  for (size_t outer = loops.size(); outer-- > 0;) {
    auto inner = llvm::find_if(loops, [&](const Loop &loop) {
      return &loop != &loops[outer] && continues(loops[outer], loop);
    });
    if (inner != loops.end()) {
      inner->extent *= loops[outer].extent;
      loops.erase(loops.begin() + outer);
    }
  }
  return problem;
}

/// Whether a stored element may be multiplied as `narrow`, in a product that is
/// computed in `element`.
static bool mayMultiplyAs(Element narrow, Element stored, Element element) {
  auto isInteger = [](Element any) {
    return llvm::is_contained({'i', 'u'}, getInfo(any).kind);
  };
  if (!isInteger(narrow))
    return stored == narrow && element != Element::F16;
  // Signs do not matter to a product that wraps at the width of its factors.
  int64_t bytes = getInfo(narrow).bytes;
  return isInteger(stored) &&
         (stored == narrow || getInfo(stored).bytes < bytes ||
          (getInfo(stored).bytes == bytes && getInfo(element).bytes <= bytes));
}

static bool computesExactly(Arithmetic arithmetic, const StepProblem &problem) {
  return arithmetic.total == problem.getComputed() &&
         mayMultiplyAs(arithmetic.lhs, problem.stored[Lhs], problem.element) &&
         mayMultiplyAs(arithmetic.rhs, problem.stored[Rhs], problem.element);
}

bool StepProblem::hasKernel(const Form &form) const {
  if (words)
    return servesDots(form) && computesExactly(words->dot->arithmetic, *this);
  return form.hasTwoFactors() == hasRhs &&
         prebuilt::hasKernel(form, getComputed(), getKernelSemiring());
}

std::optional<StepProblem>
StepProblem::groupIntoWords(ArrayRef<const Update *> dots) const {
  const Update *const *dot = llvm::find_if(dots, [&](const Update *update) {
    return computesExactly(update->arithmetic, *this) ||
           computesExactly(update->arithmetic.swapped(), *this);
  });
  if (!hasRhs || semiring != Semiring::PlusTimes || dot == dots.end() ||
      loops.empty())
    return std::nullopt;
  // The best loop needs few zeros, and has the elements of its words adjacent.
  int64_t depth = (*dot)->depth;
  auto getMerit = [&](const Loop &loop) {
    // A loop of this many words wastes little of its last one.
    constexpr int64_t kManyWords = 8;
    return std::tuple(
        loop.isSummed && loop.extent > depth && loop.strides[Lhs] != 0 &&
            loop.strides[Rhs] != 0,
        loop.extent % depth == 0 || loop.extent > kManyWords * depth,
        (loop.strides[Lhs] == 1) + (loop.strides[Rhs] == 1), loop.extent);
  };
  auto best = llvm::max_element(loops, [&](const Loop &lhs, const Loop &rhs) {
    return getMerit(lhs) < getMerit(rhs);
  });
  if (!std::get<0>(getMerit(*best)))
    return std::nullopt;

  StepProblem grouped = *this;
  grouped.words = {*dot,
                   static_cast<uint8_t>(best - loops.begin()),
                   best->extent % depth,
                   {best->strides[Lhs], best->strides[Rhs]}};
  Loop &loop = grouped.loops[grouped.words->loop];
  loop.extent = llvm::divideCeilSigned(loop.extent, depth);
  for (int64_t &stride : loop.strides)
    stride *= depth;
  return grouped;
}

bool StepProblem::isPlainCopy() const {
  auto isUnconverted = [&](Role role) {
    return getInfo(stored[role]).signless == getInfo(element).signless;
  };
  return !hasRhs && scaling == Scaling::None && isUnconverted(Lhs) &&
         isUnconverted(Out) &&
         llvm::none_of(loops, [](const Loop &loop) { return loop.isSummed; });
}

void StepProblem::swapFactors() {
  std::swap(stored[Lhs], stored[Rhs]);
  if (words)
    std::swap(words->steps[Lhs], words->steps[Rhs]);
  for (Loop &loop : loops)
    std::swap(loop.strides[Lhs], loop.strides[Rhs]);
}

double StepProblem::getPartialSumBytes() const {
  auto bytes = static_cast<double>(getInfo(getComputed()).bytes);
  for (const Loop &loop : loops)
    bytes *= static_cast<double>(loop.isSummed ? 1 : loop.extent);
  return bytes;
}

StepProblem StepProblem::keepPartialSums() {
  StepProblem adding;
  adding.element = element;
  adding.semiring = semiring;
  adding.scaling = std::exchange(scaling, Scaling::None);
  adding.stored = {getComputed(), element, stored[Out]};
  stored[Out] = getComputed();
  adding.keepsPrecision[Out] = keepsPrecision[Out];
  keepsPrecision[Out] = adding.keepsPrecision[Lhs] = true;

  LoopList order;
  for (auto [index, loop] : llvm::enumerate(loops))
    if (!loop.isSummed)
      order.insertSorted(index, [&](uint8_t other) {
        return std::abs(loops[other].strides[Out]);
      });
  int64_t volume = 1;
  for (uint8_t index : order) {
    Loop &loop = loops[index];
    adding.loops.push_back(
        {loop.extent, {volume, 0, loop.strides[Out]}, /*isSummed=*/false});
    loop.strides[Out] = std::exchange(volume, volume * loop.extent);
  }
  return adding;
}
