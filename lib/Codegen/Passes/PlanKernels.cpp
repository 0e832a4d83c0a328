//===- PlanKernels.cpp - Giving each kernel a plan ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Families/Family.h"
#include "Passes/PassSupport.h"
#include "Problem/Outline.h"
#include "Search/RandomPlan.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PLANKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// The plans of kernels that nothing calls, which a user has put into the
/// program for the equal kernels that it will have.
class PinnedPlans {
public:
  /// Records a kernel op as a pin, and erases it from its module.
  LogicalResult add(einrt::KernelOp op);
  /// The plan that is pinned for a kernel, or null.
  einrt::PlanAttr find(const Kernel &kernel, Location loc);
  void warnOfUnused();

private:
  /// Kernels are compared as `outline` builds them, since passes before this
  /// one may have reordered the ops of a pinned kernel.
  SmallVector<OwningOpRef<einrt::KernelOp>> ops;
  UniqueKernels kernels;
  DenseSet<Operation *> used;
};

struct PlanKernels : ein::impl::PlanKernelsBase<PlanKernels> {
  using Base::Base;

  void runOnOperation() override;
  einrt::PlanAttr choosePlan(einrt::KernelOp op, const Kernel &kernel,
                             const SearchOptions &options,
                             std::mt19937_64 &random);
};
} // namespace

LogicalResult PinnedPlans::add(einrt::KernelOp op) {
  ExtentPool pool;
  FailureOr<Kernel> kernel = readKernel(op, pool);
  if (failed(kernel))
    return failure();
  ops.push_back(outline(*kernel, op.getSymName(), op.getLoc()).op);
  ops.back()->setPlanAttr(op.getPlanAttr());
  kernels.insert(*ops.back());
  op.erase();
  return success();
}

einrt::PlanAttr PinnedPlans::find(const Kernel &kernel, Location loc) {
  einrt::KernelOp pin =
      ops.empty() ? nullptr : kernels.find(*outline(kernel, "", loc).op);
  if (!pin)
    return nullptr;
  used.insert(pin);
  return pin.getPlanAttr();
}

void PinnedPlans::warnOfUnused() {
  for (OwningOpRef<einrt::KernelOp> &op : ops)
    if (!used.contains(*op))
      emitWarning(op->getLoc(), "the program has no kernel like @")
          << op->getSymName() << ", so its plan is not used";
}

einrt::PlanAttr PlanKernels::choosePlan(einrt::KernelOp op,
                                        const Kernel &kernel,
                                        const SearchOptions &options,
                                        std::mt19937_64 &random) {
  const KernelFamily &family = *findFamily(kernel);
  SmallVector<Candidate> candidates = findDistinctPlans(kernel, options);
  size_t rank = seed ? random() % candidates.size() : candidates.size() - 1;
  DictionaryAttr fields = candidates[rank].plan;
  if (remarks)
    emitRemark(op.getLoc(), "candidate ")
        << rank << " for @" << op.getSymName() << " should take "
        << static_cast<int64_t>(
               std::min<double>(candidates[rank].cycles, kWhole))
        << " cycles";
  if (seed)
    fields = mutatePlan(fields, random, [&](DictionaryAttr changed) {
      Checker checker;
      std::unique_ptr<CheckedPlan> plan =
          family.check(kernel, changed, checker);
      return plan ? Fields::write(
                        &getContext(),
                        [&](Fields &all) { plan->mapFields(all); },
                        /*includesDefaults=*/true)
                  : nullptr;
    });
  return einrt::PlanAttr::get(&getContext(), family.getName(), fields);
}

void PlanKernels::runOnOperation() {
  // A random plan starts from one of this many candidates.
  constexpr size_t kRandomCandidates = 64;
  ModuleOp module = getOperation();
  FailureOr<Machine> machine = getMachine(module, cpu);
  if (failed(machine))
    return signalPassFailure();
  SearchOptions options{*machine, threads,
                        seed ? kRandomCandidates : size_t(candidate) + 1};

  llvm::StringSet<> called;
  for (einrt::CallOp call : getKernelCalls(module))
    called.insert(call.getKernel());
  PinnedPlans pins;
  for (auto op : llvm::make_early_inc_range(module.getOps<einrt::KernelOp>()))
    if (op.getPlan() && !called.contains(op.getSymName()) &&
        failed(pins.add(op)))
      return signalPassFailure();

  std::mt19937_64 random(seed);
  for (auto op : module.getOps<einrt::KernelOp>()) {
    if (op.getPlan())
      continue;
    ExtentPool pool;
    FailureOr<Kernel> kernel = readKernel(op, pool);
    if (failed(kernel))
      return signalPassFailure();
    einrt::PlanAttr pinned = pins.find(*kernel, op.getLoc());
    op.setPlanAttr(pinned ? pinned : choosePlan(op, *kernel, options, random));
  }
  pins.warnOfUnused();
}
