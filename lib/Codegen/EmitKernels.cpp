//===- EmitKernels.cpp - Replace linalg ops with kernels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Layouts.h"
#include "Analysis/SymbolicShapes.h"
#include "Chain.h"
#include "Codegen/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Fusion.h"
#include "Kernel.h"
#include "Match.h"
#include "Stretching.h"
#include "Transforms/Utils.h"
#include "Weights.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ein {
#define GEN_PASS_DEF_EMITKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// The module's kernels. The layers of a model share those that are alike.
class KernelTable {
public:
  explicit KernelTable(SymbolTable &symbols) : symbols(symbols) {}

  StringAttr publish(OwningOpRef<func::FuncOp> kernel) {
    eraseDeadOps(*kernel);
    for (func::FuncOp known : kernels)
      if (known.getFunctionType() == kernel->getFunctionType() &&
          OperationEquivalence::isRegionEquivalentTo(
              &known.getBody(), &kernel->getBody(),
              OperationEquivalence::IgnoreLocations))
        return known.getSymNameAttr();
    return symbols.insert(kernels.emplace_back(kernel.release()));
  }

private:
  SymbolTable &symbols;
  SmallVector<func::FuncOp> kernels;
};

/// Collects runs of linalg ops, so that it can fuse them before it emits them.
class FunctionEmitter {
public:
  FunctionEmitter(KernelTable &kernels, WeightPacker &weights,
                  const Target &target, const EmitKernelsOptions &options)
      : kernels(kernels), weights(weights), target(target), options(options),
        layouts(shapes) {}

  LogicalResult run(FunctionOpInterface function);

private:
  void visit(Operation *op);
  void add(linalg::LinalgOp op);
  void flush();
  void launch(const Step &step);
  void launch(const Step &step, const Problem &first, Extent condition,
              StringRef note);
  void launch(const Chain &chain);
  void launch(KernelBuilder &builder);

  KernelTable &kernels;
  WeightPacker &weights;
  const Target &target;
  const EmitKernelsOptions &options;
  ShapeContext shapes;
  Layouts layouts;
  SmallVector<Step, 0> pending;
  SmallVector<Operation *> replaced;
};
} // namespace

/// Whether a run goes on past the op. It ends before a check, whose facts the
/// run's kernels must not assume.
static bool continuesRun(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return isSupported(structured);
  return isa<memref::AllocOp>(op) ||
         (isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
          !op->hasTrait<OpTrait::IsTerminator>());
}

LogicalResult FunctionEmitter::run(FunctionOpInterface function) {
  if (failed(walkShapes(function, shapes, [&](Operation *op) {
        if (!op->getParentOfType<linalg::LinalgOp>())
          visit(op);
        return success();
      })))
    return failure();
  for (Operation *op : replaced)
    op->erase();
  eraseDeadOps(function);
  return success();
}

void FunctionEmitter::visit(Operation *op) {
  if (auto view = dyn_cast<StridedViewOpInterface>(op))
    (void)layouts.update(view);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && isSupported(structured))
    add(structured);
  if (!op->getNextNode() || !continuesRun(op->getNextNode()))
    flush();
}

void FunctionEmitter::add(linalg::LinalgOp op) {
  std::optional<Problem> problem = match(op, shapes, layouts);
  if (!problem)
    return flush();
  Step step{std::move(*problem), {op}, op.getLoc()};
  if (!pending.empty() && pending.back().ops.size() == 1 &&
      absorbFill(step.problem, op,
                 cast<linalg::LinalgOp>(pending.back().ops.front())))
    step.ops.insert(step.ops.begin(), pending.pop_back_val().ops.front());
  pending.push_back(std::move(step));
}

void FunctionEmitter::flush() {
  fuseEpilogues(pending);
  for (Step &step : pending) {
    OpBuilder host(step.ops.back());
    weights.pack(step.problem, host);
    llvm::append_range(replaced, step.ops);
  }
  for (ArrayRef<Step> left = pending; !left.empty();) {
    Chain chain = Chain::find(
        left, target, options.threads ? options.threads : kLikelyThreads);
    chain.getSteps().size() > 1 ? launch(chain) : launch(left.front());
    left = left.drop_front(chain.getSteps().size());
  }
  pending.clear();
}

void FunctionEmitter::launch(KernelBuilder &builder) {
  builder.launch([&](OwningOpRef<func::FuncOp> kernel) {
    return kernels.publish(std::move(kernel));
  });
}

void FunctionEmitter::launch(const Step &step) {
  std::optional<Unstretched> usual = Unstretched::find(step.problem);
  if (!usual)
    return launch(step, step.problem, shapes.constant(1), "");
  launch(step, usual->problem, usual->condition, "");
  launch(step, step.problem, negate(usual->condition),
         "only if an extent of 1 broadcasts, ");
}

void FunctionEmitter::launch(const Step &step, const Problem &first,
                             Extent condition, StringRef note) {
  OpBuilder host(step.ops.back());
  for (std::optional<Problem> problem = first; problem;) {
    KernelBuilder builder(host, step.loc, shapes, target, options.threads);
    EmittedKernel emitted;
    builder.restrictTo(condition, [&] {
      emitted = emitProblem(builder, *problem, builder.getThreads());
    });
    launch(builder);
    if (options.remarks)
      emitRemark(step.loc, "kernel: ") << note << emitted.description;
    problem = std::move(emitted.rest);
  }
}

void FunctionEmitter::launch(const Chain &chain) {
  ArrayRef<Step> steps = chain.getSteps();
  OpBuilder host(steps.back().ops.back());
  KernelBuilder builder(host, steps.front().loc, shapes, target,
                        options.threads);
  SmallVector<std::string> descriptions = chain.emit(builder);
  launch(builder);
  if (options.remarks)
    for (auto [index, description] : llvm::enumerate(descriptions))
      emitRemark(steps[index].loc, "kernel: step ")
          << index + 1 << " of " << steps.size() << ", " << description;
}

namespace {
struct EmitKernels : ein::impl::EmitKernelsBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> target = Target::get(cpu);
    if (!target) {
      emitError(module.getLoc(), toString(target.takeError()));
      return signalPassFailure();
    }
    SymbolTable symbols(module);
    KernelTable kernels(symbols);
    WeightPacker weights(symbols, *target);
    EmitKernelsOptions options{cpu, threads, remarks};
    for (auto function : llvm::to_vector(module.getOps<FunctionOpInterface>()))
      if (!function.isExternal() &&
          failed(FunctionEmitter(kernels, weights, *target, options)
                     .run(function)))
        return signalPassFailure();
  }
};
} // namespace
