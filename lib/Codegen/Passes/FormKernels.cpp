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
#include "mlir/IR/IRMapping.h"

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
  KernelFormer(SymbolTable &symbols, UniqueKernels &kernels,
               const SearchOptions &options)
      : symbols(symbols), kernels(kernels), options(options), layouts(shapes) {}

  LogicalResult run(FunctionOpInterface function);

private:
  void visit(Operation *op);
  void finishRun();
  /// Forms a kernel of the first few steps, and returns how many it took.
  size_t formNext(ArrayRef<MatchedNest> steps);
  void buildFallback(const Kernel &joined, ArrayRef<MatchedNest> steps);
  /// The call goes before the last op of the last step, or else of `anchor`.
  void buildCall(Kernel kernel, ArrayRef<MatchedNest> steps,
                 const MatchedNest *anchor = nullptr);

  SymbolTable &symbols;
  UniqueKernels &kernels;
  const SearchOptions &options;
  ShapeContext shapes;
  Layouts layouts;
  SmallVector<MatchedNest, 0> pending;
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
  for (const MatchedNest &step : pending)
    llvm::append_range(replaced, step.ops);
  llvm::erase_if(pending, [](const MatchedNest &step) {
    return llvm::any_of(step.problem.getParallelAxes(), [&](Axis axis) {
      return step.problem.extents[axis].is(0);
    });
  });
  for (ArrayRef<MatchedNest> left = pending; !left.empty();)
    left = left.drop_front(formNext(left));
  pending.clear();
}

size_t KernelFormer::formNext(ArrayRef<MatchedNest> steps) {
  for (const KernelFamily *family : getFamilies()) {
    if (std::optional<Kernel> joined = family->join(steps, options)) {
      steps = steps.take_front(joined->nests.size());
      buildCall(*joined, steps);
      if (!joined->guard.is(1))
        buildFallback(*joined, steps);
      return steps.size();
    }
  }
  Kernel general(steps.front().problem), usual = general;
  usual.guard = assumeUnstretched(&usual.nests.front(),
                                  [](const Operand &) { return true; });
  if (!usual.guard.getConstant() && usual.guard.estimate() != 0) {
    general.guard = negate(usual.guard);
    buildCall(usual, steps.front());
  }
  buildCall(general, steps.front());
  return 1;
}

/// Runs the steps one by one in the calls that fail the guard of their joint
/// kernel. The buffers between the steps are empty in all other calls.
void KernelFormer::buildFallback(const Kernel &joined,
                                 ArrayRef<MatchedNest> steps) {
  Extent isNeeded = negate(joined.guard);
  OpBuilder builder(steps.back().ops.back());
  IRMapping buffers;
  for (Value whole : joined.temporaries) {
    Value count = ExtentBuilder(shapes, builder, whole.getLoc())
                      .getIndex(isNeeded * shapes.getPool().product(
                                               shapes.getDefiningShape(whole)));
    auto type =
        MemRefType::get({ShapedType::kDynamic}, getElementTypeOrSelf(whole));
    buffers.map(whole,
                memref::AllocOp::create(builder, whole.getLoc(), type, count,
                                        builder.getI64IntegerAttr(kLineBytes)));
  }
  for (const MatchedNest &step : steps) {
    Kernel kernel(step.problem);
    kernel.guard = isNeeded;
    for (Operand *operand : kernel.nests.front().getOperands())
      operand->buffer = buffers.lookupOrDefault(operand->buffer);
    buildCall(kernel, step, &steps.back());
  }
}

void KernelFormer::buildCall(Kernel kernel, ArrayRef<MatchedNest> steps,
                             const MatchedNest *anchor) {
  // The kernel op does not carry what is known about its sizes' relations, so
  // that knowledge is applied now.
  ExtentPool &pool = shapes.getPool();
  for (Problem &nest : kernel.nests)
    nest.simplify();
  Location loc = steps.front().loc;
  OutlinedKernel outlined = outline(kernel, findFamily(kernel)->getName(), loc);

  OpBuilder builder((anchor ? *anchor : steps.back()).ops.back());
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
    FailureOr<Machine> machine = getMachine(module, cpu);
    if (failed(machine))
      return signalPassFailure();
    SearchOptions options{*machine, threads};
    SymbolTable symbols(module);
    UniqueKernels kernels;
    for (auto function : llvm::to_vector(module.getOps<FunctionOpInterface>()))
      if (!function.isExternal() &&
          failed(KernelFormer(symbols, kernels, options).run(function)))
        return signalPassFailure();
  }
};
} // namespace
