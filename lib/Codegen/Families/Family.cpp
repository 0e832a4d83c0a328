//===- Family.cpp - Kinds of kernel ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families/Family.h"

#include "Codegen/Passes.h"
#include "Problem/Dataflow.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

ArrayRef<const KernelFamily *> codegen::getFamilies() {
  static const KernelFamily *const families[] = {
      &getChainFamily(), &getProductFamily(), &getReductionFamily(),
      &getElementwiseFamily()};
  return families;
}

const KernelFamily *codegen::findFamily(const Kernel &kernel) {
  for (const KernelFamily *family : getFamilies())
    if (family->recognizes(kernel))
      return family;
  return nullptr;
}

std::unique_ptr<CheckedPlan> codegen::checkPlan(const Kernel &kernel,
                                                einrt::PlanAttr plan,
                                                Checker &checker) {
  for (const KernelFamily *family : getFamilies())
    if (family->getName() == plan.getFamily() && family->recognizes(kernel))
      return family->check(kernel, plan.getFields(), checker);
  const KernelFamily *fitting = findFamily(kernel);
  checker.require(
      false, plan.getFamily(),
      "is no family that takes this kernel" +
          (fitting ? "; try '" + fitting->getName().str() + "'" : ""));
  return nullptr;
}

std::unique_ptr<CheckedPlan> codegen::checkPlan(const Kernel &kernel,
                                                einrt::KernelOp op) {
  Checker checker;
  std::unique_ptr<CheckedPlan> plan =
      checkPlan(kernel, op.getPlanAttr(), checker);
  if (!plan)
    op.emitError("invalid plan: ") << checker.getError();
  return plan;
}

namespace {
struct FamilyVerifier : einrt::KernelVerifier {
  explicit FamilyVerifier(Dialect *dialect) : KernelVerifier(dialect) {}

  LogicalResult verify(einrt::KernelOp op) const override {
    ExtentPool pool;
    FailureOr<Kernel> kernel = readKernel(op, pool);
    if (failed(kernel))
      return failure();
    if (!findFamily(*kernel))
      return op.emitOpError("belongs to no family of kernels");
    return success(succeeded(verifyDataflow(*kernel, op)) &&
                   (!op.getPlan() || checkPlan(*kernel, op)));
  }
};
} // namespace

void ein::registerKernelVerifier(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, einrt::EinRTDialect *dialect) {
    dialect->addInterfaces<FamilyVerifier>();
  });
}

SmallVector<Candidate>
codegen::findDistinctPlans(const Kernel &kernel, const SearchOptions &options) {
  const KernelFamily &family = *findFamily(kernel);
  SmallVector<Candidate> distinct;
  DenseSet<Attribute> seen;
  for (const Candidate &candidate : family.findPlans(kernel, options))
    if (Checker checker;
        distinct.size() < options.count && seen.insert(candidate.plan).second &&
        (distinct.empty() || family.check(kernel, candidate.plan, checker)))
      distinct.push_back(candidate);
  return distinct;
}
