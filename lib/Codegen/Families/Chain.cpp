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
#include "Search/ChainSearch.h"
#include "Search/Joining.h"

#include <deque>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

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

  std::optional<Kernel> join(ArrayRef<MatchedNest> steps,
                             const SearchOptions &options) const override {
    return joinChain(steps, options);
  }
  SmallVector<Candidate> findPlans(const Kernel &kernel,
                                   const SearchOptions &options) const override;
  std::unique_ptr<CheckedPlan> check(const Kernel &kernel,
                                     DictionaryAttr dictionary,
                                     Checker &checker) const override;
};
} // namespace

SmallVector<Candidate>
ChainFamily::findPlans(const Kernel &kernel,
                       const SearchOptions &options) const {
  ChainPlan plan = planChainTasks(kernel, options);
  ExtentNamer names(kernel.guard.getPool());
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

  ExtentNamer names(kernel.guard.getPool());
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
    Extent span = builder.constant(1);
    for (Axis axis : nest.getParallelAxes())
      if (!llvm::is_contained(axes, axis))
        span = span * nest.extents[axis];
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
