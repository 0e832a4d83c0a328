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
#include "Passes/PinnedChains.h"
#include "Passes/Pins.h"
#include "Problem/Chaining.h"
#include "Problem/Fusion.h"
#include "Problem/Margins.h"
#include "Problem/Match.h"
#include "Problem/Outline.h"
#include "Problem/StoreLoops.h"
#include "Problem/Stretching.h"
#include "Problem/Unpacking.h"
#include "Transforms/Revision.h"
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
               const SearchOptions &options, const PinnedChains &pins,
               bool keepsOldPins)
      : symbols(symbols), kernels(kernels), options(options), pins(pins),
        keepsOldPins(keepsOldPins), layouts(shapes) {}

  LogicalResult run(FunctionOpInterface function);

private:
  void visit(Operation *op);
  void formOrderedKernel(scf::ForOp outermost);
  void finishRun();
  /// Returns a kernel of the first few nests, or nothing if the first is best
  /// left alone.
  std::optional<Kernel> join(ArrayRef<MatchedNest> nests) const;
  /// Forms a kernel of the first few nests, and returns how many it took.
  size_t formNext(ArrayRef<MatchedNest> nests);
  void buildFallback(const Kernel &joined, ArrayRef<MatchedNest> nests);
  /// Replaces nests by a call of their kernel. The call goes before the last op
  /// of `anchor`, or of the last nest if that is null.
  void buildCall(Kernel kernel, ArrayRef<MatchedNest> nests,
                 const MatchedNest *anchor = nullptr);

  SymbolTable &symbols;
  UniqueKernels &kernels;
  const SearchOptions &options;
  const PinnedChains &pins;
  bool keepsOldPins;
  ShapeContext shapes;
  Layouts layouts;
  SmallVector<MatchedNest, 0> pending;
  SmallVector<Operation *> replaced;
  /// The `scf.for` op that has last become a kernel, with all that it holds.
  Operation *formedLoops = nullptr;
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
        if (!op->getParentOfType<linalg::LinalgOp>() &&
            !(formedLoops && formedLoops->isAncestor(op)))
          visit(op);
        return success();
      })))
    return failure();
  // The body of a product may use scalars of the unpackings that it absorbed.
  for (Operation *op : replaced)
    op->dropAllReferences();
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
  if (auto loop = dyn_cast<scf::ForOp>(op))
    formOrderedKernel(loop);
  if (!op->getNextNode() || !continuesRun(op->getNextNode()))
    finishRun();
}

static bool writesNothing(const MatchedNest &nest) {
  return llvm::any_of(nest.problem.getParallelAxes(), [&](Axis axis) {
    return nest.problem.extents[axis].is(0);
  });
}

void KernelFormer::formOrderedKernel(scf::ForOp outermost) {
  std::optional<StoreLoops> loops = StoreLoops::find(outermost);
  std::optional<MatchedNest> nest =
      loops ? loops->match(shapes, layouts) : std::nullopt;
  if (!nest)
    return;
  formedLoops = outermost;
  llvm::append_range(replaced, nest->ops);
  if (!writesNothing(*nest))
    buildCall(Kernel(nest->problem), *nest);
}

void KernelFormer::finishRun() {
  if (!keepsOldPins)
    fuseUnpackings(pending);
  fuseNests(pending,
            [&](const Problem &map) { return pins.isPinnedAlone(map); });
  if (!keepsOldPins) {
    fillOnlyMargins(pending, shapes);
    forwardCopies(pending);
  }
  for (const MatchedNest &nest : pending)
    llvm::append_range(replaced, nest.ops);
  llvm::erase_if(pending, writesNothing);
  for (ArrayRef<MatchedNest> left = pending; !left.empty();)
    left = left.drop_front(formNext(left));
  pending.clear();
}

std::optional<Kernel> KernelFormer::join(ArrayRef<MatchedNest> nests) const {
  std::optional<Kernel> proposed;
  for (const KernelFamily *family : getFamilies())
    if (!proposed)
      proposed = family->join(nests, options);
  size_t count = proposed ? proposed->nests.size() : 1,
         wanted = pins.choose(nests, count);
  if (wanted == 1)
    return std::nullopt;
  if (wanted != count)
    if (std::optional<Kernel> pinned = joinAll(nests.take_front(wanted)))
      return pinned;
  return proposed;
}

size_t KernelFormer::formNext(ArrayRef<MatchedNest> nests) {
  if (std::optional<Kernel> joined = join(nests)) {
    nests = nests.take_front(joined->nests.size());
    buildCall(*joined, nests);
    if (!joined->guard.is(1))
      buildFallback(*joined, nests);
    return nests.size();
  }
  Kernel general(nests.front().problem), usual = general;
  usual.guard = assumeUnstretched(&usual.nests.front(),
                                  [](const Operand &) { return true; });
  if (!usual.guard.getConstant() && usual.guard.estimate() != 0) {
    general.guard = negate(usual.guard);
    buildCall(usual, nests.front());
  }
  buildCall(general, nests.front());
  return 1;
}

/// Runs the nests one by one in the calls that fail the guard of their joint
/// kernel. The buffers between the nests are empty in all other calls.
void KernelFormer::buildFallback(const Kernel &joined,
                                 ArrayRef<MatchedNest> nests) {
  Extent isNeeded = negate(joined.guard);
  OpBuilder builder(nests.back().ops.back());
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
  for (const MatchedNest &nest : nests) {
    Kernel kernel(nest.problem);
    kernel.guard = isNeeded;
    for (Operand *operand : kernel.nests.front().getOperands())
      operand->buffer = buffers.lookupOrDefault(operand->buffer);
    buildCall(kernel, nest, &nests.back());
  }
}

void KernelFormer::buildCall(Kernel kernel, ArrayRef<MatchedNest> nests,
                             const MatchedNest *anchor) {
  // The kernel op does not carry what is known about its sizes' relations, so
  // that knowledge is applied now.
  ExtentPool &pool = shapes.getPool();
  for (Problem &nest : kernel.nests)
    nest.simplify();
  Location loc = nests.front().loc;
  OutlinedKernel outlined = outline(kernel, findFamily(kernel)->getName(), loc);

  OpBuilder builder((anchor ? *anchor : nests.back()).ops.back());
  SmallVector<Value> sizes =
      ExtentBuilder(shapes, builder, loc)
          .getIndices(llvm::map_to_vector(outlined.sizes, [&](AtomId atom) {
            return pool.getAtomExtent(atom);
          }));
  auto call = einrt::CallOp::create(
      builder, joinNestLocations(nests),
      kernels.intern(std::move(outlined.op), symbols).getSymName(),
      outlined.arguments, sizes);
  if (Attribute minor = nests.front().ops.back()->getAttr(kMinorAttrName))
    call->setAttr(kMinorAttrName, minor);
}

static LogicalResult formKernels(ModuleOp module, const SearchOptions &options,
                                 const PinnedChains &pins) {
  SymbolTable symbols(module);
  UniqueKernels kernels;
  bool keepsOldPins = hasOldPins(module);
  for (auto function : llvm::to_vector(module.getOps<FunctionOpInterface>()))
    if (!function.isExternal() &&
        failed(KernelFormer(symbols, kernels, options, pins, keepsOldPins)
                   .run(function)))
      return failure();
  return success();
}

/// Forms the kernels of a copy of the module, to learn which pins would find
/// none.
static FailureOr<PinnedChains> findPinnedChains(ModuleOp module,
                                                const SearchOptions &options) {
  if (findPins(module).empty())
    return PinnedChains();
  OwningOpRef<ModuleOp> trial = module.clone();
  if (failed(formKernels(*trial, options, PinnedChains())))
    return failure();
  return PinnedChains::read(*trial);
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
    FailureOr<PinnedChains> pins = findPinnedChains(module, options);
    if (failed(pins) || failed(formKernels(module, options, *pins)))
      signalPassFailure();
  }
};
} // namespace
