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

#include "Emit/ChainEmitter.h"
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
    std::unique_ptr<CheckedPlan> plan;
  };

  void mapFields(Fields &fields) override {
    for (auto [attribute, step] :
         llvm::zip(llvm::concat<Attribute>(plan.steps, plan.additions), steps))
      attribute = einrt::PlanAttr::get(
          attribute.getContext(), cast<einrt::PlanAttr>(attribute).getFamily(),
          fields.writeAlike([&step = step](Fields &nested) {
            step.plan->mapFields(nested);
          }));
    plan.mapFields(fields);
  }

  void emit(KernelBuilder &builder, const Kernel &chain) const override {
    emitChain(
        builder, chain, plan, merges,
        [&](size_t nest, const Problem &part) {
          steps[nest].plan->emit(builder, Kernel(part));
        },
        [this](KernelBuilder &next, size_t index, const Problem &map) {
          steps[plan.steps.size() + index].plan->emit(next, Kernel(map));
        });
  }

  bool isSerial() const override {
    return plan.schedule.threads == 1 && plan.additions.empty();
  }

  SmallVector<std::string> describe() const override {
    SmallVector<std::string> lines;
    for (size_t nest : llvm::seq(plan.steps.size()))
      lines.push_back("step " + std::to_string(nest + 1) + " of " +
                      std::to_string(plan.steps.size()) + ", " +
                      steps[nest].plan->describe().front());
    for (size_t nest : carried)
      lines[nest] += "; carried over the tasks";
    return lines;
  }

  ChainPlan plan;
  /// The steps, and then the additions.
  std::deque<CheckedStep> steps;
  SmallVector<size_t> carried;
  /// For each step, the axes that are merged in its kernel.
  SmallVector<Merges, 0> merges;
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

/// The addition of a carried sum, as its plan sees it.
static Kernel getAdditionKernel(const Problem &nest) {
  // The partial sums do not exist while planning, so a scalar stands for them.
  return Kernel(getAddition(nest, nest.writes.front().scalar));
}

SmallVector<Candidate>
ChainFamily::findPlans(const Kernel &kernel,
                       const SearchOptions &options) const {
  ChainPlan plan = planChainTasks(kernel, options);
  ExtentNamer names(kernel.guard.getPool(), options.getLikelyThreads());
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
  for (size_t nest : findCarriedNests(kernel)) {
    Kernel map = getAdditionKernel(kernel.nests[nest]);
    plan.additions.push_back(einrt::PlanAttr::get(
        kernel.getContext(), findFamily(map)->getName(),
        findDistinctPlans(map, {options.machine, /*threads=*/1}).front().plan));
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
  checked->carried = findCarriedNests(kernel);
  if (!Fields::read(dictionary, extents.size(), checker,
                    [&](Fields &fields) { plan.mapFields(fields); }) ||
      !plan.schedule.check(extents,
                           llvm::to_vector(llvm::seq<Axis>(1, extents.size())),
                           checker) ||
      !checker.require(
          plan.steps.size() == kernel.nests.size() &&
              llvm::all_of(plan.steps, llvm::IsaPred<einrt::PlanAttr>),
          "steps", "must hold a plan for each nest") ||
      !checker.require(
          plan.additions.size() == checked->carried.size() &&
              llvm::all_of(plan.additions, llvm::IsaPred<einrt::PlanAttr>),
          "additions", "must hold a plan for each sum over a shared loop"))
    return nullptr;

  ExtentNamer names(kernel.guard.getPool());
  Box task = plan.getTasks(names, kernel).getAnyTask(names);
  auto addStep = [&](Kernel part, StringRef list, ArrayRef<Attribute> plans,
                     size_t index) {
    checked->steps.push_back({std::move(part), nullptr});
    CheckedChainPlan::CheckedStep &step = checked->steps.back();
    std::string field = (list + "[" + Twine(index) + "]").str();
    return checker.within(field,
                          [&] {
                            step.plan = checkPlan(
                                step.kernel,
                                cast<einrt::PlanAttr>(plans[index]), checker);
                          }) &&
           checker.require(step.plan->isSerial(), field,
                           "must run on one thread, and not split its sum or "
                           "share packed blocks");
  };
  for (size_t nest = 0; nest < kernel.nests.size(); ++nest) {
    ChainStep part(kernel, nest, task);
    checked->merges.push_back(part.merges);
    if (!addStep(Kernel(part.problem), "steps", plan.steps, nest))
      return nullptr;
  }
  for (auto [index, nest] : llvm::enumerate(checked->carried))
    if (!addStep(getAdditionKernel(kernel.nests[nest]), "additions",
                 plan.additions, index))
      return nullptr;
  return checked;
}

const KernelFamily &codegen::getChainFamily() {
  static const ChainFamily family;
  return family;
}
