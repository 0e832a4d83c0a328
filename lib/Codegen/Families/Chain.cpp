//===- Chain.cpp - Kernels of several nests -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each nest of a chain is planned and emitted by its own family, for the part
// of it that one task runs.
//
//===----------------------------------------------------------------------===//

#include "Emit/Tasks.h"
#include "Families/Family.h"
#include "Plan/ChainPlan.h"
#include "Problem/Chaining.h"
#include "Search/ScheduleSearch.h"

#include <deque>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// A plan whose tasks keep their intermediates resident in the cache.
static ChainPlan draftPlan(const Kernel &chain, const MachineModel &machine) {
  // If the innermost shared axis gives a product its rows, a task takes enough
  // of them that reading the other factor again, as the keys of an attention,
  // costs little.
  constexpr int64_t kMinRows = 24;
  ChainPlan plan;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared))
    if (nest.sum && llvm::any_of(nest.sum->factors,
                                 [axis = axes.back()](const Factor &factor) {
                                   return !factor.dependsOn(axis);
                                 }))
      plan.minIndices = kMinRows;
  plan.taskBytes = static_cast<int64_t>(machine.getResidentBytes());
  return plan;
}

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
  // Intermediates are huge if they are `kHugeInCaches` times the resident size,
  // as the attention scores of a long sequence are. To avoid storing those,
  // tasks may read again up to `kMaxRepetition` times their bytes.
  constexpr double kMaxRepetition = 8, kHugeInCaches = 32;
  Shape bounds = draftPlan(chain, options.machine).getBounds(chain);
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
    Sizes extents = nest.getEstimates(), sizes = extents;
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
  bool isHuge = outgrowsInputs(chain) ||
                (bytes * indices > kHugeInCaches * resident &&
                 bytes * indicesInTask > resident && indicesInTask > 1);
  return (bytes <= resident || isHuge) &&
         repeatedBytes <=
             bytes * indicesInTask * (isHuge ? kMaxRepetition : 1) &&
         indices >= kMinIndicesPerThread *
                        static_cast<double>(options.getLikelyThreads());
}

/// Chooses the grain of the innermost shared axis, given that a task has room
/// for `room` of its indices. Whole register tiles should fit in it, whatever
/// the steps choose.
static int64_t chooseGrain(int64_t room) {
  // `kRoundSize` is a multiple of the usual vector widths and tile heights. It
  // is used if rounding to it changes a task by an eighth at most.
  constexpr int64_t kRoundSize = 48, kSmallGrain = 8;
  return room >= 8 * kRoundSize    ? kRoundSize
         : room >= 2 * kSmallGrain ? kSmallGrain
                                   : 1;
}

/// Plans the tasks of a chain, but not yet its steps.
static ChainPlan planTasks(const Kernel &chain, const SearchOptions &options) {
  ChainPlan plan = draftPlan(chain, options.machine);
  Shape extents = getSharedExtents(chain);
  Schedule &schedule = plan.schedule;
  schedule.bounds.assign(extents.size(), kWhole);
  schedule.grains.assign(extents.size(), 1);
  schedule.grains.back() = chooseGrain(
      std::min(plan.getBounds(chain).back().estimate(),
               extents.back().estimate() / options.getLikelyThreads()));
  if (options.threads != 1)
    schedule.spareAxes = llvm::to_vector(llvm::seq<Axis>(1, extents.size()));

  // The steps are not planned yet, so each vector counts as one cycle.
  double cycles = 0;
  for (const Problem &nest : chain.nests)
    cycles +=
        getVolume(nest.getEstimates(), nest.getAxes()) /
        static_cast<double>(nest.getMaxLanes(options.machine.vectorBytes));
  chooseThreads(schedule, extents, cycles, options, [&](Abbreviator &names) {
    return plan.getTasks(names, chain);
  });
  return plan;
}

namespace {
struct CheckedChainPlan : CheckedPlan {
  struct CheckedStep {
    Kernel kernel;
    Merges merges;
    std::unique_ptr<CheckedPlan> plan;
  };

  void mapFields(Fields &fields) override {
    for (auto [attribute, step] : llvm::zip(plan.steps, steps))
      attribute = einrt::PlanAttr::get(
          attribute.getContext(), cast<einrt::PlanAttr>(attribute).getFamily(),
          fields.writeAlike([&step = step](Fields &nested) {
            step.plan->mapFields(nested);
          }));
    plan.mapFields(fields);
  }

  void emit(KernelBuilder &builder, const Kernel &chain) const override;
  bool isSerial() const override { return plan.schedule.threads == 1; }

  SmallVector<std::string> describe() const override {
    SmallVector<std::string> lines;
    for (const CheckedStep &step : steps)
      lines.push_back("step " + std::to_string(lines.size() + 1) + " of " +
                      std::to_string(steps.size()) + ", " +
                      step.plan->describe().front());
    return lines;
  }

  ChainPlan plan;
  std::deque<CheckedStep> steps;
};

struct ChainFamily : KernelFamily {
  StringRef getName() const override { return "chain"; }

  bool recognizes(const Kernel &kernel) const override {
    return kernel.nests.size() > 1 && !kernel.shared.front().empty();
  }

  std::optional<Kernel> join(ArrayRef<Step> steps,
                             const SearchOptions &options) const override;
  SmallVector<Candidate> findPlans(const Kernel &kernel,
                                   const SearchOptions &options) const override;
  std::unique_ptr<CheckedPlan> check(const Kernel &kernel,
                                     DictionaryAttr dictionary,
                                     Checker &checker) const override;
};
} // namespace

/// Whether the intermediates of one shared index have several dynamic extents,
/// as a whole matrix of attention scores has.
static bool growsQuadratically(const Kernel &chain) {
  return getIntermediateBytes(chain).getPolynomial().getDegree() > 1;
}

std::optional<Kernel> ChainFamily::join(ArrayRef<Step> steps,
                                        const SearchOptions &options) const {
  // This many steps bound the size of a kernel, and so the time to compile it.
  constexpr size_t kMaxSteps = 12;
  Chain chain(steps.front());
  std::optional<Kernel> joined;
  for (const Step &step : steps.take_front(kMaxSteps).drop_front()) {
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

SmallVector<Candidate>
ChainFamily::findPlans(const Kernel &kernel,
                       const SearchOptions &options) const {
  ChainPlan plan = planTasks(kernel, options);
  Abbreviator names(kernel.guard.getPool());
  Partition tasks = plan.getTasks(names, kernel);
  Box task = tasks.getAnyTask(names);

  // The chain's n-th best plan is made of each step's n-th best plan.
  SmallVector<std::pair<StringRef, SmallVector<Candidate>>, 0> steps;
  for (size_t nest = 0; nest < kernel.nests.size(); ++nest) {
    Kernel step(ChainStep(kernel, nest, task).problem);
    steps.emplace_back(
        findFamily(step)->getName(),
        findDistinctPlans(step, {options.machine, /*threads=*/1, options.count,
                                 /*isOneLaunch=*/true}));
  }
  auto tasksPerThread = static_cast<double>(
      ceilDiv(tasks.numTasks, tasks.busyThreads).estimate());
  SmallVector<Candidate> candidates;
  for (size_t rank = 0; rank < options.count; ++rank) {
    double cycles = 0;
    plan.steps.clear();
    for (auto &[family, found] : steps) {
      const Candidate &taken = found[rank < found.size() ? rank : 0];
      plan.steps.push_back(
          einrt::PlanAttr::get(kernel.getContext(), family, taken.plan));
      cycles += taken.cycles;
    }
    candidates.push_back(
        {Fields::write(kernel.getContext(),
                       [&](Fields &fields) { plan.mapFields(fields); }),
         cycles * tasksPerThread});
  }
  return candidates;
}

std::unique_ptr<CheckedPlan> ChainFamily::check(const Kernel &kernel,
                                                DictionaryAttr dictionary,
                                                Checker &checker) const {
  auto checked = std::make_unique<CheckedChainPlan>();
  ChainPlan &plan = checked->plan;
  Shape extents = getSharedExtents(kernel);
  if (!Fields::read(dictionary, extents.size(), checker,
                    [&](Fields &fields) { plan.mapFields(fields); }) ||
      !plan.schedule.check(extents,
                           llvm::to_vector(llvm::seq<Axis>(1, extents.size())),
                           checker) ||
      !checker.require(
          plan.steps.size() == kernel.nests.size() &&
              llvm::all_of(plan.steps, llvm::IsaPred<einrt::PlanAttr>),
          "steps", "must hold a plan for each nest"))
    return nullptr;

  Abbreviator names(kernel.guard.getPool());
  Box task = plan.getTasks(names, kernel).getAnyTask(names);
  for (size_t nest = 0; nest < kernel.nests.size(); ++nest) {
    ChainStep part(kernel, nest, task);
    checked->steps.push_back({Kernel(part.problem), part.merges, nullptr});
    CheckedChainPlan::CheckedStep &step = checked->steps.back();
    std::string field = "steps[" + std::to_string(nest) + "]";
    if (!checker.within(field,
                        [&] {
                          step.plan = checkPlan(
                              step.kernel,
                              cast<einrt::PlanAttr>(plan.steps[nest]), checker);
                        }) ||
        !checker.require(step.plan->isSerial(), field,
                         "must run on one thread, and not split its sum"))
      return nullptr;
  }
  return checked;
}

void CheckedChainPlan::emit(KernelBuilder &builder, const Kernel &chain) const {
  Partition tasks = plan.getTasks(builder, chain);
  // A temporary only needs room for the part that one task writes.
  DenseMap<Value, Value> temporaries;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared)) {
    const Operand &write = nest.writes.front();
    if (!llvm::is_contained(chain.temporaries, write.buffer))
      continue;
    Extent span = write.strides[axes.back()];
    for (auto [axis, cut] : llvm::zip(axes, llvm::drop_begin(tasks.cuts)))
      span = span + (maxOf(minOf(cut.size, nest.extents[axis]), 1) - 1) *
                        write.strides[axis];
    temporaries[write.buffer] =
        builder.allocateScratch(builder.let(span * write.getElementBytes()));
  }

  forEachTask(builder, tasks, plan.schedule, [&](const Box &task) {
    for (auto [nest, step] : llvm::enumerate(steps)) {
      Problem part = sliceNest(chain, nest, task, [&](Value temporary) {
        return temporaries.lookup(temporary);
      });
      part.mergeAxes({}, /*fixed=*/part.getAxes());
      for (auto [outer, inner] : step.merges)
        part.merge(outer, inner);
      builder.withTemporaryScratch(
          [&, &step = step] { step.plan->emit(builder, Kernel(part)); });
    }
  });
}

const KernelFamily &codegen::getChainFamily() {
  static const ChainFamily family;
  return family;
}
