//===- LowerToLinalg.cpp - Lowers ein to linalg ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Layouts.h"
#include "Analysis/SymbolicShapes.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/Rewrites.h"
#include "IndexedViews.h"
#include "LowerOp.h"
#include "StreamScores.h"
#include "Transforms/Failures.h"
#include "Transforms/InsertedOps.h"
#include "Transforms/Passes.h"
#include "Transforms/UpstreamChecks.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::ein {
#define GEN_PASS_DEF_LOWERTOLINALG
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
/// Builds each op's replacement during the walk that infers symbolic shapes.
/// This does not use dialect conversion, which would visit an op without the
/// facts about shapes that hold at that point of the program.
class Lowering : public FailureWalker {
public:
  Lowering(ShapeContext &context, bool stridedViews)
      : FailureWalker(context), layouts(context), indexedViews(context),
        stridedViews(stridedViews) {}

  /// Replaces the lowered ops once the walk is over, and turns provably invalid
  /// ops in branches and loops into assertions that fail.
  void replaceOps();

private:
  LogicalResult visit(Operation *op) override;
  SmallVector<Value> lower(Operation *op);
  Value lowerToView(StridedViewOpInterface op, LinalgBuilder &builder);
  Value stretch(Operation *user, Value source, const Shape &target);

  Layouts layouts;
  IndexedViews indexedViews;
  bool stridedViews;
  SmallVector<std::pair<Operation *, SmallVector<Value>>> replacements;
};
} // namespace

/// Lowers a view op to one `einrt.view` of its root, the row-major tensor at
/// the start of its chain of views. If strides cannot express the result, the
/// operand is first copied to a row-major tensor, which becomes the root.
Value Lowering::lowerToView(StridedViewOpInterface op, LinalgBuilder &builder) {
  Value result = op->getResult(0);
  bool isView = succeeded(layouts.update(op));
  auto [root, layout] = layouts.get(result);
  if (!isView) {
    OpBuilder copier(op);
    Value source = op->getOperand(0);
    root = bufferization::AllocTensorOp::create(
        copier, op->getLoc(), cast<RankedTensorType>(source.getType()),
        ValueRange(), source);
  }
  bool isWhole = layouts.isWhole(result);
  if (isView && isWhole && layout.shape == context.getRankedShape(root))
    return root;
  return builder.buildView(root, layout, isWhole);
}

/// Broadcasts `source` to `target` right before `user`, as a view with a stride
/// of 0 on each broadcast axis.
Value Lowering::stretch(Operation *user, Value source, const Shape &target) {
  auto [root, layout] = layouts.get(source);
  return LinalgBuilder(context, user)
      .buildView(root, layout.broadcast(target), /*isRowMajor=*/false);
}

SmallVector<Value> Lowering::lower(Operation *op) {
  LinalgBuilder builder(context, op);
  if (isElementwiseOnTensors(op))
    return builder.buildElementwise(op);
  if (!stridedViews) {
    Value view =
        isa<StridedViewOpInterface>(op) ? indexedViews.lower(op) : Value();
    return {view ? view : lowerEinOp(op, context)};
  }
  if (auto view = dyn_cast<StridedViewOpInterface>(op))
    return {lowerToView(view, builder)};
  return {lowerEinOp(op, context, [&](Value source, const Shape &target) {
    return stretch(op, source, target);
  })};
}

LogicalResult Lowering::visit(Operation *op) {
  // A large splat constant is filled at run time, so that the compiled code
  // does not store each of its elements.
  if (SplatElementsAttr splat; stridedViews && isa<arith::ConstantOp>(op) &&
                               matchPattern(op, m_Constant(&splat)) &&
                               isa<TensorType>(splat.getType()) &&
                               splat.size() > kMaxStoredSplat)
    replacements.push_back(
        {op, {LinalgBuilder(context, op).buildSplat(splat)}});
  bool isOurs = isa_and_nonnull<EinDialect>(op->getDialect()) ||
                isElementwiseOnTensors(op);
  bool isView = stridedViews && isa<StridedViewOpInterface>(op) &&
                isa<TensorType>(op->getResult(0).getType());
  if (!stridedViews && isa<tensor::ExtractSliceOp, tensor::CastOp>(op))
    if (Value view = indexedViews.lower(op)) {
      OpBuilder builder(op);
      replacements.push_back({op,
                              {castTensor(builder, op->getLoc(), view,
                                          op->getResult(0).getType())}});
    }
  if (!isOurs && !isView)
    return success();
  // An upstream view of an unranked tensor can stay as it is.
  if (!isOurs &&
      llvm::any_of(llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())),
                   llvm::IsaPred<UnrankedTensorType>))
    return success();
  if (failed(checkLowerable(op, context)))
    return failure();
  if (isa<NamedEinsumOp>(op))
    return op->emitError("a named einsum needs --ein-expand-named first");

  IRRewriter rewriter(op->getContext());
  (void)normalizeEntries(rewriter, context, op);
  InsertedOps inserted(op);
  SmallVector<Value> values;
  {
    ShapeContext::DefiningScope defining(context, op);
    values = lower(op);
  }
  // The body of an elementwise op is its clone, which has its attributes.
  if (!stridedViews && !isElementwiseOnTensors(op))
    inserted.inheritAttributes(values);
  rewriter.setInsertionPoint(op);
  for (auto [value, type] : llvm::zip(values, op->getResultTypes()))
    value = castTensor(rewriter, op->getLoc(), value, type);
  replacements.emplace_back(op, values);
  return success();
}

void Lowering::replaceOps() {
  // A replacement value may be the result of an earlier op that is itself
  // replaced. Going in reverse order lets that op's replacement reach the new
  // uses too.
  for (auto &[op, values] : llvm::reverse(replacements)) {
    op->replaceAllUsesWith(values);
    op->erase();
  }
  indexedViews.foldIntoReaders();
  // Folding can prove an op in a branch invalid after `ein-insert-checks` has
  // run, so such ops can still be present here.
  replaceInvalidOps();
}

/// Readies a lowered module for upstream's tools. Its checks become theirs, and
/// its pinned plans, which mean nothing to another compiler, go.
static LogicalResult finishForUpstream(ModuleOp module, bool printsNumbers) {
  SmallVector<einrt::AssertOp> checks;
  module.walk([&](Operation *op) {
    if (auto check = dyn_cast<einrt::AssertOp>(op))
      checks.push_back(check);
    else if (isa<einrt::KernelOp>(op) &&
             SymbolTable::symbolKnownUseEmpty(op, op->getParentOp()))
      op->erase();
  });
  SymbolTableCollection symbols;
  for (einrt::AssertOp check : checks) {
    if (printsNumbers && failed(buildReport(check, symbols)))
      return failure();
    buildUpstreamAssert(check);
    check.erase();
  }
  IRRewriter rewriter(module.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, module);
  dropEmptyParts(module);
  eraseDeadOps(module);
  separateDestinations(module);
  readOldElements(module);
  return success();
}

/// Marks the tensor arguments of an external function, such as a printer, as
/// read-only unless they already declare their access. Bufferization would
/// otherwise assume that the function overwrites them, and copy them.
static void markArgumentsReadOnly(FunctionOpInterface function) {
  constexpr StringLiteral name =
      bufferization::BufferizationDialect::kBufferAccessAttrName;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type) && !function.getArgAttr(index, name))
      function.setArgAttr(index, name,
                          StringAttr::get(type.getContext(), "read"));
}

namespace {
struct LowerToLinalg : ein::impl::LowerToLinalgBase<LowerToLinalg> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (function.isExternal())
        markArgumentsReadOnly(function);
    auto run = [&](FunctionOpInterface function) {
      if (stridedViews && failed(streamScores(function)))
        return failure();
      ShapeContext context;
      Lowering lowering(context, stridedViews);
      if (failed(lowering.walk(function)))
        return failure();
      lowering.replaceOps();
      eraseDeadOps(function);
      return success();
    };
    if (failed(forEachFunction(getOperation(), run)) ||
        (!stridedViews &&
         failed(finishForUpstream(getOperation(), printsNumbers))))
      signalPassFailure();
  }
};

struct ConvertOptions : PassPipelineOptions<ConvertOptions> {
  Option<bool> printsNumbers{
      *this, "numbers",
      llvm::cl::desc(
          "Print the numbers of a failed check with the C library's dprintf"),
      llvm::cl::init(true)};
};
} // namespace

void ein::registerConversions() {
  registerEinConversionPasses();
  PassPipelineRegistration<ConvertOptions>(
      "convert-ein-to-linalg",
      "Check, order contractions and lower to upstream ops",
      [](OpPassManager &manager, const ConvertOptions &options) {
        manager.addPass(createInsertChecks());
        manager.addPass(createExpandNamedEinsums());
        manager.addPass(createInferShapes());
        manager.addPass(createFoldShapes());
        manager.addPass(createOrderContractions());
        manager.addPass(createLowerToLinalg(
            {/*stridedViews=*/false, options.printsNumbers}));
      });
}
