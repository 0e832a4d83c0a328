//===- OutlinePreparations.cpp - Find the work on weights alone -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Motion.h"
#include "Transforms/Passes.h"
#include "Transforms/Preparation.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <numeric>

namespace mlir::ein {
#define GEN_PASS_DEF_OUTLINEPREPARATIONS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Work on tensors of fewer elements takes under a microsecond, and mostly
/// fuses into its user. That does not repay compiling a function for it.
constexpr int64_t kMinElements = 4096;

static double countElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape())
    return 0;
  return std::accumulate(type.getShape().begin(), type.getShape().end(), 1.0,
                         std::multiplies<double>());
}

/// The bytes of a value as a weight, or 0 if no weight can have its type.
static double countStoredBytes(Value value) {
  Type element = getElementTypeOrSelf(value);
  if (!isEinElement(element) || element.isInteger(1))
    return 0;
  return countElements(value) * static_cast<double>(getElementBytes(element));
}

static bool isMarked(Operation *op) { return op->hasAttr(kPrepareAttrName); }

static bool isPreparingCall(Operation *op) {
  return isa<func::CallOp>(op) && isMarked(op);
}

/// Whether a value has its elements listed, or has been outlined before.
static bool isWeight(Value value) {
  ElementsAttr elements;
  return countStoredBytes(value) > 0 &&
         (isPreparingCall(value.getDefiningOp()) ||
          (matchPattern(value, m_Constant(&elements)) &&
           isa<DenseResourceElementsAttr, DenseIntOrFPElementsAttr>(elements) &&
           !isa<SplatElementsAttr>(elements)));
}

/// Whether an op gives its operand's elements without computing or moving any.
static bool takesNoWork(Operation *op) {
  return isa<StridedViewOpInterface>(op) || isReshaping(op);
}

namespace {
/// What is known of a value that depends only on constants.
struct ConstantValue {
  /// The latest values on the way here that are no larger than what they were
  /// computed from. It is the value itself unless that has grown.
  SmallVector<Value, 1> sources;
  /// The elements of the largest tensor that was read or written on the way.
  double work = 0;
};

/// Outlines the preparations of one function.
class PreparationOutliner {
public:
  using Callees = DenseMap<Type, SmallVector<func::FuncOp>>;

  PreparationOutliner(SymbolTable &symbols, Callees &callees,
                      bool takesUnmarked)
      : symbols(symbols), callees(callees), takesUnmarked(takesUnmarked) {}

  /// Returns whether the function has changed.
  bool run(func::FuncOp function);

private:
  bool dependsOnlyOnConstants(Operation *op, ArrayRef<Value> inputs) const;
  void describeResults(Operation *op, ArrayRef<Value> inputs);
  bool isWorthPreparing(Value value) const;
  DenseSet<Value> choose(SetVector<Value> used) const;
  func::FuncOp share(func::FuncOp callee);
  void outline(Value value);

  SymbolTable &symbols;
  Callees &callees;
  bool takesUnmarked;
  DenseMap<Value, ConstantValue> constants;
  /// The ops that depend only on constants, each with its rank in the program.
  llvm::MapVector<Operation *, size_t> positions;
  DenseSet<Operation *> outlined;
};
} // namespace

bool PreparationOutliner::dependsOnlyOnConstants(Operation *op,
                                                 ArrayRef<Value> inputs) const {
  if (op->hasTrait<OpTrait::ConstantLike>() || isPreparingCall(op))
    return true;
  // A scalar without inputs, such as `linalg.index`, depends on its place.
  auto types = op->getResultTypes();
  if (types.empty() || llvm::any_of(types, llvm::IsaPred<BaseMemRefType>) ||
      (inputs.empty() && !isa<TensorType>(types.front())) ||
      !llvm::all_of(inputs,
                    [&](Value input) { return constants.contains(input); }) ||
      !onlyAsserts(op) || contains(op, llvm::IsaPred<SymbolUserOpInterface>))
    return false;
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  bool isSureToRun =
      function && function.isPublic() && op->getBlock()->isEntryBlock();
  return isSureToRun || (isMemoryEffectFree(op) && cannotFail(op));
}

void PreparationOutliner::describeResults(Operation *op,
                                          ArrayRef<Value> inputs) {
  SetVector<Value> sources;
  double work = 0;
  bool viewsGrownValue = false;
  for (Value input : inputs) {
    const ConstantValue &known = constants[input];
    sources.insert_range(known.sources);
    work = std::max(
        {work, known.work, takesNoWork(op) ? 0 : countElements(input)});
    viewsGrownValue |= takesNoWork(op) && input == inputs.front() &&
                       !llvm::is_contained(known.sources, input);
  }
  double sourceBytes = 0;
  for (Value source : sources)
    sourceBytes += countStoredBytes(source);
  for (Value result : op->getResults()) {
    double bytes = countStoredBytes(result);
    if (isWeight(result))
      constants[result] = {{result}, 0};
    // The slices of a widened weight are each small, but not in sum.
    else if (bytes > 0 &&
             (isMarked(op) || (bytes <= sourceBytes && !viewsGrownValue)))
      constants[result] = {
          {result},
          std::max(work, takesNoWork(op) ? 0 : countElements(result))};
    else
      constants[result] = {llvm::to_vector<1>(sources), work};
  }
}

bool PreparationOutliner::isWorthPreparing(Value value) const {
  const ConstantValue &known = constants.at(value);
  Operation *op = value.getDefiningOp();
  return llvm::is_contained(known.sources, value) &&
         (isMarked(op) ||
          (takesUnmarked && !takesNoWork(op) && known.work >= kMinElements));
}

/// Goes back from each value that the rest of the program uses, to the first
/// ones that are worth preparing.
DenseSet<Value> PreparationOutliner::choose(SetVector<Value> used) const {
  DenseSet<Value> chosen;
  for (size_t index = 0; index < used.size(); ++index) {
    Value value = used[index];
    if (isWeight(value))
      continue;
    if (isWorthPreparing(value))
      chosen.insert(value);
    else
      used.insert_range(getInputs(value.getDefiningOp()));
  }
  return chosen;
}

/// Adds a function to the module, unless that has an equal one. A function with
/// an assertion is never shared, as its error must name the right place.
func::FuncOp PreparationOutliner::share(func::FuncOp callee) {
  SmallVector<func::FuncOp> &alike = callees[callee.getFunctionType()];
  if (!contains(callee, llvm::IsaPred<einrt::AssertOp>)) {
    for (func::FuncOp other : alike) {
      if (OperationEquivalence::isRegionEquivalentTo(
              &callee.getBody(), &other.getBody(),
              OperationEquivalence::IgnoreLocations)) {
        callee.erase();
        return other;
      }
    }
    alike.push_back(callee);
  }
  symbols.insert(callee);
  return callee;
}

void PreparationOutliner::outline(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  SetVector<Operation *> found;
  SmallVector<Value> weights;
  for (size_t index = 0; index < reached.size(); ++index) {
    Value next = reached[index];
    if (isWeight(next))
      weights.push_back(next);
    else if (found.insert(next.getDefiningOp()))
      reached.insert_range(getInputs(next.getDefiningOp()));
  }
  // Constants come first, in the order in which they were reached, so that the
  // function does not depend on where folding has left them.
  SmallVector<Operation *> ops = found.takeVector();
  auto getRank = [&](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>() ? 0 : positions.lookup(op) + 1;
  };
  llvm::stable_sort(ops, [&](Operation *lhs, Operation *rhs) {
    return getRank(lhs) < getRank(rhs);
  });

  Location loc = value.getLoc();
  OpBuilder builder(value.getContext());
  auto callee = func::FuncOp::create(
      loc, "prepare",
      builder.getFunctionType(ValueRange(weights).getTypes(), value.getType()));
  callee.setPrivate();
  builder.setInsertionPointToStart(callee.addEntryBlock());
  IRMapping mapping;
  mapping.map(weights, callee.getArguments());
  for (Operation *op : ops)
    builder.clone(*op, mapping);
  func::ReturnOp::create(builder, loc, mapping.lookup(value));
  // A check that vouches for an index may stay behind, and would run too late.
  callee.walk([](Operation *op) {
    op->removeAttr(kPrepareAttrName);
    op->removeAttr(EinDialect::kInBoundsAttrName);
  });
  askToPrepare(callee);

  builder.setInsertionPointAfterValue(value);
  auto call = func::CallOp::create(builder, loc, share(callee), weights);
  askToPrepare(call);
  value.replaceAllUsesWith(call.getResult(0));
  outlined.insert_range(ops);
}

bool PreparationOutliner::run(func::FuncOp function) {
  SetVector<Value> used;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    SetVector<Value> inputs = getInputs(op);
    if (dependsOnlyOnConstants(op, inputs.getArrayRef())) {
      describeResults(op, inputs.getArrayRef());
      positions.insert({op, positions.size()});
      return WalkResult::skip();
    }
    for (Value operand : op->getOperands())
      if (constants.contains(operand))
        used.insert(operand);
    return WalkResult::advance();
  });
  DenseSet<Value> chosen = choose(std::move(used));
  for (Operation *op : llvm::make_first_range(positions))
    for (Value result : op->getResults())
      if (chosen.contains(result))
        outline(result);
  for (Operation *op : llvm::reverse(llvm::make_first_range(positions)))
    if (outlined.contains(op) && op->use_empty())
      op->erase();
  return !chosen.empty();
}

namespace {
struct OutlinePreparations
    : ein::impl::OutlinePreparationsBase<OutlinePreparations> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool takesUnmarked = !hasOldPins(module);
    SymbolTable symbols(module);
    PreparationOutliner::Callees callees;
    bool hasChanged = false;
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (!isMarked(function))
        hasChanged |=
            PreparationOutliner(symbols, callees, takesUnmarked).run(function);
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
