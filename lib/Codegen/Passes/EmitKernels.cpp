//===- EmitKernels.cpp - From planned kernels to vector code --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Families/Family.h"
#include "Passes/PassSupport.h"
#include "Problem/Bounds.h"
#include "Problem/Dataflow.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::ein {
#define GEN_PASS_DEF_EMITKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// What replaces each call of one kernel.
struct Launches {
  /// Ops that allocate scratch memory and launch the kernel's functions. They
  /// use the kernel op's arguments, and the block's for the sizes.
  Block host;
  SmallVector<std::string> descriptions;
};

struct EmitKernels : ein::impl::EmitKernelsBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override;
  LogicalResult planIfNeeded();
};
} // namespace

/// Emits a kernel's functions, which take its name.
static LogicalResult emitKernel(einrt::KernelOp op, const Machine &machine,
                                SymbolTable &symbols, Launches &launches) {
  if (!op.getPlan())
    return op.emitOpError("has no plan; run --ein-plan-kernels first");
  ExtentPool pool;
  FailureOr<Kernel> kernel = readKernel(op, pool);
  if (failed(kernel) || failed(verifyDataflow(*kernel, op)))
    return failure();
  std::unique_ptr<CheckedPlan> plan = checkPlan(*kernel, op);
  if (!plan)
    return failure();
  launches.descriptions = plan->describe();
  if (kernel->guard.estimate() == 0)
    for (std::string &line : launches.descriptions)
      line.insert(0, "only for other sizes, ");

  auto host = OpBuilder(op.getContext());
  host.setInsertionPointToEnd(&launches.host);
  for (size_t size = 0; size < op.getSizes().size(); ++size)
    launches.host.addArgument(host.getIndexType(), op.getLoc());
  KernelBuilder::NextLaunch next = [&](KernelBuilder &builder) {
    plan->emit(builder, *kernel);
  };
  while (next) {
    KernelBuilder builder(host, op.getLoc(), pool, launches.host.getArguments(),
                          machine);
    builder.restrictTo(kernel->guard, [&] { next(builder); });
    next = builder.launch([&](OwningOpRef<func::FuncOp> function) {
      eraseDeadOps(*function);
      function->setSymName(op.getSymName());
      return symbols.insert(function.release());
    });
  }
  return success();
}

static void replaceCall(einrt::CallOp call, einrt::KernelOp kernel,
                        Launches &launches) {
  IRMapping values;
  values.map(kernel.getBody()->getArguments(), call.getArguments());
  values.map(launches.host.getArguments(), call.getSizes());
  OpBuilder builder(call);
  for (Operation &op : launches.host)
    builder.clone(op, values)->setLoc(getStepLocation(call.getLoc(), 0));
  call.erase();
}

/// If the module calls no kernel yet, runs the passes that form kernels, pack
/// their weights, group their bytes and plan them.
LogicalResult EmitKernels::planIfNeeded() {
  if (!getKernelCalls(getOperation()).empty())
    return success();
  OpPassManager manager(ModuleOp::getOperationName());
  manager.addPass(createFormKernels({cpu, threads}));
  manager.addPass(createPackWeights({cpu}));
  manager.addPass(createGroupBytes());
  manager.addPass(createPlanKernels({cpu, threads}));
  return runPipeline(manager, getOperation());
}

void EmitKernels::runOnOperation() {
  ModuleOp module = getOperation();
  FailureOr<Machine> machine = getMachine(module, cpu);
  if (failed(machine) || failed(planIfNeeded()))
    return signalPassFailure();

  // A pipeline need not verify after each pass. So the calls are checked here,
  // and each kernel as it is emitted, which is after all their rewrites.
  SymbolTableCollection tables;
  for (einrt::CallOp call : getKernelCalls(module))
    if (failed(call.verifySymbolUses(tables)) ||
        failed(
            verifyBounds(call, tables.lookupNearestSymbolFrom<einrt::KernelOp>(
                                   call, call.getKernelAttr()))))
      return signalPassFailure();

  // The ops leave the module first, to free their names for the functions.
  SymbolTable symbols(module);
  llvm::StringMap<OwningOpRef<einrt::KernelOp>> kernels;
  for (auto op : llvm::make_early_inc_range(module.getOps<einrt::KernelOp>())) {
    symbols.remove(op);
    op->remove();
    kernels[op.getSymName()] = op;
  }
  llvm::StringMap<Launches> emitted;
  for (einrt::CallOp call : getKernelCalls(module)) {
    einrt::KernelOp kernel = *kernels[call.getKernel()];
    auto [entry, isNew] = emitted.try_emplace(call.getKernel());
    Launches &launches = entry->second;
    if (isNew && failed(emitKernel(kernel, *machine, symbols, launches)))
      return signalPassFailure();
    if (remarks)
      for (auto [step, line] : llvm::enumerate(launches.descriptions))
        emitRemark(getStepLocation(call.getLoc(), step), "kernel: ") << line;
    replaceCall(call, kernel, launches);
  }
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!function->hasAttr(kKernelAttrName))
      eraseDeadOps(function);
}
