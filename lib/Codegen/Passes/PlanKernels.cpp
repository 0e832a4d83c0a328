//===- PlanKernels.cpp - Giving each kernel a plan ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Families/Family.h"
#include "Passes/LoopKernels.h"
#include "Passes/PassSupport.h"
#include "Passes/Pins.h"
#include "Search/RandomPlan.h"
#include "Transforms/Revision.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PLANKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
struct PlanKernels : ein::impl::PlanKernelsBase<PlanKernels> {
  using Base::Base;

  void runOnOperation() override;
  einrt::PlanAttr choosePlan(einrt::KernelOp op, const Kernel &kernel,
                             const SearchOptions &options,
                             std::mt19937_64 &random);
};
} // namespace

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

  if (!hasOldPins(module))
    for (auto op : module.getOps<einrt::KernelOp>())
      setRevision(op);
  if (failed(applyPins(module)))
    return signalPassFailure();

  std::mt19937_64 random(seed);
  LoopKernels inLoops(module);
  for (auto op : module.getOps<einrt::KernelOp>()) {
    if (op.getPlan())
      continue;
    ExtentPool pool;
    FailureOr<Kernel> kernel = readKernel(op, pool);
    if (failed(kernel))
      return signalPassFailure();
    options.machine = inLoops.adapt(*machine, op);
    op.setPlanAttr(choosePlan(op, *kernel, options, random));
  }
}
