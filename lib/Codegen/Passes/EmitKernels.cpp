//===- EmitKernels.cpp - From planned kernels to vector code --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Codegen/Remarks.h"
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
  /// For each of those ops its attributes, or null unless it only computes.
  SmallVector<DictionaryAttr> attributes;
  SmallVector<std::string> descriptions;
  SmallVector<Operation *> functions;
  bool isForOtherSizes = false;
};

/// The ops that compute the sizes of launches, by their block, name, type,
/// attributes and operands.
using HostArithmetic = DenseMap<std::tuple<Block *, OperationName, Type,
                                           DictionaryAttr, Value, Value, Value>,
                                Operation *>;

struct EmitKernels : ein::impl::EmitKernelsBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override;

  KernelSink sink;
};
} // namespace

/// Checks that the machine has the update that a sum names. A product that
/// names none gets the machine's fastest.
static LogicalResult selectUpdate(einrt::SumOp sum, const Machine &machine) {
  const Update *update = sum.findUpdate();
  if (!update)
    return success();
  const Update &fastest = *machine.findUpdate(update->arithmetic);
  if (!sum.getUpdate()) {
    sum.setSwapped(sum.swapsFactors());
    sum.removeSignedBytesAttr();
    sum.setUpdate(StringRef(fastest.name));
    return success();
  }
  if (llvm::any_of(machine.getUpdates(), [&](const Update *available) {
        return available->name == update->name;
      }))
    return success();
  SmallVector<StringRef> features;
  for (const Update &row : getAllUpdates())
    if (row.name == update->name)
      features.push_back(row.feature);
  return sum.emitOpError("names the update ")
         << sum.getUpdateAttr() << ", which needs "
         << llvm::join(features, " or ") << ", but the CPU " << machine.cpu
         << " lacks that; \"" << StringRef(fastest.name)
         << "\" computes the same there";
}

/// Lowers the threads of each schedule in a plan to at most `most`. The planner
/// keeps to that limit itself, but a pinned or edited plan need not, and would
/// get scratch memory for threads that never run.
static einrt::PlanAttr limitThreads(einrt::PlanAttr plan, int64_t most) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DictionaryAttr fields) -> Attribute {
    auto threads = fields.getAs<IntegerAttr>("threads");
    if (!threads ||
        (!threads.getValue().isZero() && threads.getValue().sle(most)))
      return fields;
    NamedAttrList limited(fields);
    limited.set("threads", Builder(plan.getContext()).getI64IntegerAttr(most));
    return limited.getDictionary(plan.getContext());
  });
  return einrt::PlanAttr::get(
      plan.getContext(), plan.getFamily(),
      cast<DictionaryAttr>(replacer.replace(plan.getFields())));
}

/// Runs the parts of each launch in a block on at most `most` threads.
static void limitLaunches(Block &host, int64_t most) {
  for (auto launch : host.getOps<einrt::LaunchOp>()) {
    if (!launch.getThreads())
      continue;
    ImplicitLocOpBuilder builder(launch.getLoc(), launch);
    launch.getThreadsMutable().assign(
        arith::MinSIOp::create(builder, launch.getThreads(),
                               arith::ConstantIndexOp::create(builder, most)));
  }
}

/// Whether a call is a fallback, such as the direct form of a convolution that
/// has Winograd's.
static bool isFallback(einrt::CallOp call) {
  return call->hasAttr(kMinorAttrName) && isa<scf::IfOp>(call->getParentOp());
}

/// Emits a kernel's functions, which take its name.
static LogicalResult emitKernel(einrt::KernelOp op, const Machine &machine,
                                unsigned threads, SymbolTable &symbols,
                                Launches &launches) {
  if (!op.getPlan())
    return op.emitOpError("has no plan; run --ein-plan-kernels first");
  for (auto nest : op.getOps<einrt::NestOp>())
    for (auto sum : nest.getOps<einrt::SumOp>())
      if (failed(selectUpdate(sum, machine)))
        return failure();
  ExtentPool pool;
  FailureOr<Kernel> kernel = readKernel(op, pool);
  if (failed(kernel) || failed(verifyDataflow(*kernel, op)))
    return failure();
  // Fewer threads get other tasks, and the steps of a chain then may have other
  // loops than their plans speak of. Such a plan keeps its tasks.
  Checker checker;
  std::unique_ptr<CheckedPlan> plan =
      threads
          ? checkPlan(*kernel, limitThreads(op.getPlanAttr(), threads), checker)
          : nullptr;
  bool keepsTasks = threads && !plan;
  if (!plan && !(plan = checkPlan(*kernel, op)))
    return failure();
  launches.descriptions = plan->describe();
  launches.isForOtherSizes = kernel->guard.estimate() == 0;
  if (launches.isForOtherSizes)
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
      launches.functions.push_back(*function);
      return symbols.insert(function.release());
    });
  }
  if (keepsTasks)
    limitLaunches(launches.host, threads);
  for (Operation &step : launches.host)
    launches.attributes.push_back(isa<arith::ArithDialect>(step.getDialect()) ||
                                          isa<einrt::ThreadsOp>(step)
                                      ? step.getAttrDictionary()
                                      : nullptr);
  return success();
}

/// Most launches compute the same sizes as earlier ones, and share their ops.
static void replaceCall(einrt::CallOp call, einrt::KernelOp kernel,
                        Launches &launches, HostArithmetic &arithmetic) {
  IRMapping values;
  values.map(kernel.getBody()->getArguments(), call.getArguments());
  values.map(launches.host.getArguments(), call.getSizes());
  OpBuilder builder(call);
  Location loc = getNestLocation(call.getLoc(), 0);
  for (auto [op, attributes] : llvm::zip(launches.host, launches.attributes)) {
    auto get = [&, step = &op](unsigned index) {
      return index < step->getNumOperands()
                 ? values.lookupOrDefault(step->getOperand(index))
                 : Value();
    };
    Operation *unshared = nullptr;
    Operation *&copy = attributes
                           ? arithmetic[{call->getBlock(), op.getName(),
                                         op.getResult(0).getType(), attributes,
                                         get(0), get(1), get(2)}]
                           : unshared;
    if (copy)
      values.map(op.getResults(), copy->getResults());
    else
      (copy = builder.clone(op, values))->setLoc(loc);
  }
  call.erase();
}

/// Moves the scratch memory of a fallback out of its branch, and so into the
/// workspace. A single allocation in a branch would make the whole function go
/// through buffer deallocation, which is slow.
static void hoistScratch(scf::IfOp branch) {
  // Any other work in the branches may rest on the condition, or on checks.
  if (!branch.elseBlock() || !llvm::hasSingleElement(*branch.thenBlock()) ||
      !llvm::all_of(*branch.elseBlock(), [](Operation &op) {
        return op.getNumRegions() == 0 &&
               (isMemoryEffectFree(&op) ||
                isa<memref::AllocOp, einrt::LaunchOp>(op));
      }))
    return;
  auto isOutside = [&](Value value) {
    return value.getParentBlock() != branch.elseBlock();
  };
  for (Operation &op :
       llvm::make_early_inc_range(branch.elseBlock()->without_terminator()))
    if ((isPure(&op) || isa<memref::AllocOp>(op)) &&
        llvm::all_of(op.getOperands(), isOutside))
      op.moveBefore(branch);
}

void EmitKernels::runOnOperation() {
  ModuleOp module = getOperation();
  FailureOr<Machine> machine = getMachine(module, cpu);
  if (failed(machine))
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
  SmallVector<einrt::CallOp> calls = getKernelCalls(module);
  DenseSet<Attribute> regular;
  SetVector<Operation *> fallbacks;
  for (einrt::CallOp call : calls) {
    if (isFallback(call))
      fallbacks.insert(call->getParentOp());
    else
      regular.insert(call.getKernelAttr());
  }
  llvm::StringMap<Launches> emitted;
  HostArithmetic arithmetic;
  for (einrt::CallOp call : calls) {
    einrt::KernelOp kernel = *kernels[call.getKernel()];
    auto [entry, isNew] = emitted.try_emplace(call.getKernel());
    Launches &launches = entry->second;
    if (isNew &&
        failed(emitKernel(kernel, *machine, threads, symbols, launches)))
      return signalPassFailure();
    if (isNew && sink)
      for (Operation *function : launches.functions)
        sink(function, launches.isForOtherSizes ||
                           !regular.contains(call.getKernelAttr()));
    if (remarks)
      for (auto [nest, line] : llvm::enumerate(launches.descriptions))
        emitKernelRemark(getNestLocation(call.getLoc(), nest), line);
    replaceCall(call, kernel, launches, arithmetic);
  }
  for (Operation *branch : fallbacks)
    hoistScratch(cast<scf::IfOp>(branch));
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!function->hasAttr(kKernelAttrName))
      eraseDeadOps(function);
}

std::unique_ptr<Pass> ein::createEmitKernels(EmitKernelsOptions options,
                                             KernelSink sink) {
  auto pass = std::make_unique<EmitKernels>(std::move(options));
  pass->sink = std::move(sink);
  return pass;
}
