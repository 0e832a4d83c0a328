//===- FormKernels.cpp - From linalg ops to kernel ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Layouts.h"
#include "Analysis/SymbolicShapes.h"
#include "Codegen/Passes.h"
#include "Families/Family.h"
#include "Passes/PassSupport.h"
#include "Problem/Fusion.h"
#include "Problem/Match.h"
#include "Problem/Outline.h"
#include "Problem/Stretching.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FORMKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// Collects each run of linalg ops in a function, fuses what it can, and
/// replaces the run by calls of kernels.
class KernelFormer {
public:
  KernelFormer(SymbolTable &symbols, KernelSet &kernels,
               const SearchOptions &options)
      : symbols(symbols), kernels(kernels), options(options), layouts(shapes) {}

  LogicalResult run(FunctionOpInterface function);

private:
  void visit(Operation *op);
  void finishRun();
  /// Forms a kernel of the first few steps, and returns how many it took.
  size_t formNext(ArrayRef<Step> steps);
  void buildCall(Kernel kernel, ArrayRef<Step> steps);

  SymbolTable &symbols;
  KernelSet &kernels;
  const SearchOptions &options;
  ShapeContext shapes;
  Layouts layouts;
  SmallVector<Step, 0> pending;
  SmallVector<Operation *> replaced;
};
} // namespace

/// Whether a run of `linalg` ops may continue past an op. It ends before a
/// check, because its kernels would otherwise assume facts that are not tested
/// yet.
static bool continuesRun(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return isSupported(structured);
  return isa<memref::AllocOp>(op) ||
         (isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
          !op->hasTrait<OpTrait::IsTerminator>());
}

LogicalResult KernelFormer::run(FunctionOpInterface function) {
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

void KernelFormer::visit(Operation *op) {
  if (auto view = dyn_cast<StridedViewOpInterface>(op))
    (void)layouts.update(view);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && isSupported(structured)) {
    if (std::optional<Problem> problem = match(structured, shapes, layouts))
      pending.push_back({std::move(*problem), {op}, op->getLoc()});
    else
      finishRun();
  }
  if (!op->getNextNode() || !continuesRun(op->getNextNode()))
    finishRun();
}

void KernelFormer::finishRun() {
  fuseSteps(pending);
  for (const Step &step : pending)
    llvm::append_range(replaced, step.ops);
  llvm::erase_if(pending, [](const Step &step) {
    return llvm::any_of(step.problem.getParallelAxes(), [&](Axis axis) {
      return step.problem.extents[axis].is(0);
    });
  });
  for (ArrayRef<Step> left = pending; !left.empty();)
    left = left.drop_front(formNext(left));
  pending.clear();
}

size_t KernelFormer::formNext(ArrayRef<Step> steps) {
  for (const KernelFamily *family : getFamilies()) {
    if (std::optional<Kernel> joined = family->join(steps, options)) {
      buildCall(*joined, steps.take_front(joined->nests.size()));
      return joined->nests.size();
    }
  }
  Kernel general(steps.front().problem);
  if (std::optional<Unstretched> usual =
          Unstretched::find(steps.front().problem)) {
    Kernel unstretched(usual->problem);
    unstretched.guard = usual->condition;
    general.guard = negate(usual->condition);
    buildCall(unstretched, steps.front());
  }
  buildCall(general, steps.front());
  return 1;
}

void KernelFormer::buildCall(Kernel kernel, ArrayRef<Step> steps) {
  // The kernel op does not carry what is known about its sizes' relations, so
  // that knowledge is applied now.
  ExtentPool &pool = shapes.getPool();
  for (Problem &nest : kernel.nests)
    nest.simplify();
  Location loc = steps.front().loc;
  OutlinedKernel outlined = outline(kernel, findFamily(kernel)->getName(), loc);

  OpBuilder builder(steps.back().ops.back());
  SmallVector<Value> sizes =
      ExtentBuilder(shapes, builder, loc)
          .getIndices(llvm::map_to_vector(outlined.sizes, [&](AtomId atom) {
            return pool.getAtomExtent(atom);
          }));
  einrt::CallOp::create(
      builder, joinStepLocations(steps),
      kernels.intern(std::move(outlined.op), symbols).getSymName(),
      outlined.arguments, sizes);
}

namespace {
struct FormKernels : ein::impl::FormKernelsBase<FormKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = getTarget(module, cpu);
    if (failed(target))
      return signalPassFailure();
    SearchOptions options{MachineModel(*target), threads};
    SymbolTable symbols(module);
    KernelSet kernels;
    for (auto function : llvm::to_vector(module.getOps<FunctionOpInterface>()))
      if (!function.isExternal() &&
          failed(KernelFormer(symbols, kernels, options).run(function)))
        return signalPassFailure();
  }
};
} // namespace
