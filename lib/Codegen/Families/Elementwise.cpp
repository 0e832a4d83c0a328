//===- Elementwise.cpp - Kernels without a sum ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Families/Description.h"
#include "Families/Family.h"
#include "Search/MapSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
struct CheckedElementwisePlan : CheckedPlan {
  explicit CheckedElementwisePlan(const Problem &problem) : problem(problem) {}

  void mapFields(Fields &fields) override { plan.mapFields(fields); }

  void emit(KernelBuilder &builder, const Kernel &kernel) const override {
    emitElementwise(builder, kernel.nests.front(), plan);
  }

  bool isSerial() const override { return plan.schedule.threads == 1; }

  SmallVector<std::string> describe() const override {
    return {(problem.ordered                 ? "in order; "
             : plan.map.crossAxis == kNoAxis ? "elementwise; "
                                             : "transpose; ") +
            describeLoops(problem, plan.schedule.bounds) + "; " +
            describeLanes(problem, plan.map.lanes)};
  }

  const Problem &problem;
  ElementwisePlan plan;
};

struct ElementwiseFamily : KernelFamily {
  StringRef getName() const override { return "elementwise"; }

  bool recognizes(const Kernel &kernel) const override {
    return kernel.isOneNest() && !kernel.nests.front().sum;
  }

  SmallVector<Candidate>
  findPlans(const Kernel &kernel, const SearchOptions &options) const override {
    SmallVector<Candidate> candidates;
    for (Priced<ElementwisePlan> &found :
         findElementwisePlans(kernel.nests.front(), options))
      candidates.push_back(
          {Fields::write(kernel.getContext(),
                         [&](Fields &fields) { found.plan.mapFields(fields); }),
           found.cycles});
    return candidates;
  }

  std::unique_ptr<CheckedPlan> check(const Kernel &kernel,
                                     DictionaryAttr dictionary,
                                     Checker &checker) const override {
    const Problem &problem = kernel.nests.front();
    auto checked = std::make_unique<CheckedElementwisePlan>(problem);
    if (!Fields::read(dictionary, problem.extents.size(), checker,
                      [&](Fields &fields) { checked->mapFields(fields); }) ||
        !checked->plan.check(problem, checker))
      return nullptr;
    return checked;
  }
};
} // namespace

const KernelFamily &codegen::getElementwiseFamily() {
  static const ElementwiseFamily family;
  return family;
}
