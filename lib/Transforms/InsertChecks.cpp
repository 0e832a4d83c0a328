//===- InsertChecks.cpp - Run-time checks of preconditions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Failures.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"
#include "Transforms/UpstreamChecks.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::ein {
#define GEN_PASS_DEF_INSERTCHECKS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
class CheckInserter : public FailureWalker {
public:
  CheckInserter(ShapeContext &context, bool isEntry, bool repeatsChecks)
      : FailureWalker(context), isEntry(isEntry), repeatsChecks(repeatsChecks) {
  }

  /// The `cf.assert` ops whose places our own checks have taken.
  SmallVector<Operation *> upstreamChecks;

private:
  /// Where the next check of a block goes.
  struct Cursor {
    /// The checks come after this op of the original program, or at the start
    /// of the block if it is null.
    Operation *anchor = nullptr;
    /// The next check is inserted right after this op.
    Operation *last = nullptr;
  };

  LogicalResult visit(Operation *op) override;
  /// This pass has not yet hoisted any check above an op, so earlier assertions
  /// do not excuse an invalid one.
  bool isAtFault(Operation *op) const override { return isUnconditional(op); }
  bool isStated(const Requirement &requirement, Operation *op);
  LogicalResult declareResults(Operation *terminator);
  Operation *getLatestSource(Block *block, ArrayRef<Extent> extents);
  void advance(Block *block, Operation *anchor);
  void insertCheck(Operation *op, const Requirement &requirement);
  void repeatOvertakenChecks(Block *block);
  template <typename Build>
  void insert(Operation *op, ArrayRef<Extent> extents, Build build);

  bool isEntry;
  /// An assertion that has been repeated no longer keeps kernels apart, as
  /// older pins expect.
  bool repeatsChecks;
  /// The number of each visited op. It replaces `isBeforeInBlock`, which takes
  /// linear time after each insertion.
  DenseMap<Operation *, size_t> positions;
  DenseMap<Block *, Cursor> cursors;
  /// The program's own assertions, each with the latest op that it depends on.
  SmallVector<std::pair<Operation *, Operation *>> givenChecks;
  /// Those of them that may still have to be repeated at the cursor.
  SmallVector<std::pair<Operation *, Requirement>, 0> overtakable;
  /// All of the program's assertions, by the text of their messages.
  llvm::StringMap<SmallVector<einrt::AssertOp, 1>> statedChecks;
};
} // namespace

Operation *CheckInserter::getLatestSource(Block *block,
                                          ArrayRef<Extent> extents) {
  Operation *latest = nullptr;
  for (AtomId symbol : context.getPool().getSymbols(extents)) {
    Operation *source = context.getOrigin(symbol)->value.getDefiningOp();
    if (source && source->getBlock() == block &&
        positions.lookup(source) > positions.lookup(latest))
      latest = source;
  }
  return latest;
}

void CheckInserter::advance(Block *block, Operation *anchor) {
  Cursor &cursor = cursors[block];
  if (positions.lookup(anchor) > positions.lookup(cursor.anchor))
    cursor = {anchor, anchor};
}

template <typename Build>
void CheckInserter::insert(Operation *op, ArrayRef<Extent> extents,
                           Build build) {
  Block *block = op->getBlock();
  advance(block, getLatestSource(block, extents));
  Cursor &cursor = cursors[block];
  OpBuilder builder = OpBuilder::atBlockBegin(block);
  if (cursor.last)
    builder.setInsertionPointAfter(cursor.last);
  ExtentBuilder extentBuilder(context, builder, op->getLoc());
  cursor.last = build(builder, extentBuilder);
}

static Shape getUsedExtents(const Requirement &requirement) {
  Shape extents{ArrayRef(requirement.message.numbers)};
  extents.push_back(requirement.condition);
  return extents;
}

void CheckInserter::insertCheck(Operation *op, const Requirement &requirement) {
  insert(op, getUsedExtents(requirement),
         [&](OpBuilder &builder, ExtentBuilder &values) {
           return einrt::AssertOp::create(builder, op->getLoc(), values,
                                          requirement);
         });
}

/// A check at the cursor runs before the program's own assertions that follow
/// it. If one of those is violated, the check may fail too, and would report an
/// effect in place of the cause. So they are repeated first, where they can be.
void CheckInserter::repeatOvertakenChecks(Block *block) {
  size_t known = positions.lookup(cursors[block].anchor);
  llvm::erase_if(overtakable, [&](const auto &given) {
    const auto &[check, requirement] = given;
    if (check->getBlock() != block)
      return false;
    if (positions.lookup(check) <= known)
      return true;
    if (positions.lookup(getLatestSource(block, getUsedExtents(requirement))) >
        known)
      return false;
    insertCheck(check, requirement);
    return true;
  });
}

/// Whether an assertion that runs before `op` already checks a product for
/// overflow. No rule can follow the arithmetic of that condition, but its
/// message names all the factors.
bool CheckInserter::isStated(const Requirement &requirement, Operation *op) {
  std::optional<AtomId> atom = requirement.condition.getPolynomial().getAtom();
  if (!atom || context.getPool().getAtom(*atom).kind != AtomKind::ProductFits)
    return false;
  auto isSame = [&](Value given, Extent wanted) {
    return context.getPool().provesEqual(context.getScalar(given), wanted);
  };
  return llvm::any_of(statedChecks[requirement.message.str()],
                      [&](einrt::AssertOp check) {
                        return check->getBlock()->findAncestorOpInBlock(*op) &&
                               llvm::equal(check.getNumbers(),
                                           requirement.message.numbers, isSame);
                      });
}

LogicalResult CheckInserter::declareResults(Operation *terminator) {
  if (!isUnconditional(terminator))
    return terminator->emitError(
        "an entry point must be one block; use scf for control flow");
  Shape extents;
  for (Value result : terminator->getOperands()) {
    std::optional<Shape> shape = context.getShape(result);
    if (!shape && isa<TensorType>(result.getType()))
      return emitError(result.getLoc(), "cannot infer the rank of a result");
    llvm::append_range(extents, shape.value_or(Shape()));
  }
  Block *block = terminator->getBlock();
  advance(block, getLatestSource(block, extents));
  // Declare the results after each of the program's assertions that needs no
  // later value than their shapes do. The other assertions depend on computed
  // data. They stay after the declaration, so a call that only asks for shapes
  // skips them.
  size_t known = positions.lookup(cursors[block].anchor);
  for (auto [check, source] : givenChecks)
    if (positions.lookup(source) <= known)
      advance(block, check);
  insert(terminator, extents, [&](OpBuilder &builder, ExtentBuilder &values) {
    return einrt::DeclareResultsOp::create(builder, terminator->getLoc(),
                                           values.getIndices(extents));
  });
  return success();
}

/// An error carries this metadata if it would go away once the arguments'
/// extents are known.
constexpr llvm::StringLiteral kNeedsShapes = "needs shapes";

static LogicalResult emitNeedForShapes(Operation *op, StringRef question) {
  InFlightDiagnostic error = op->emitError(question);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(kNeedsShapes);
  return error;
}

bool ein::asksForShapes(Diagnostic &diagnostic) {
  return llvm::any_of(
      diagnostic.getMetadata(), [](const DiagnosticArgument &tag) {
        return tag.getKind() ==
                   DiagnosticArgument::DiagnosticArgumentKind::String &&
               tag.getAsString() == kNeedsShapes;
      });
}

/// Whether a loop only writes into the tensor that it carries to one of its
/// results, which so has the shape of the initial one.
static bool onlyUpdates(scf::ForOp loop, OpResult result) {
  Value tensor = loop.getYieldedValues()[result.getResultNumber()];
  while (auto step = dyn_cast<OpResult>(tensor)) {
    if (auto update = dyn_cast<DestinationStyleOpInterface>(step.getOwner()))
      tensor = update.getTiedOpOperand(step)->get();
    else if (auto inner = dyn_cast<scf::ForOp>(step.getOwner());
             inner && onlyUpdates(inner, step))
      tensor = inner.getTiedLoopInit(step)->get();
    else
      return false;
  }
  return tensor == loop.getTiedLoopRegionIterArg(result);
}

/// Gives such results their shapes. The entry point can then declare its own
/// results before the loop, which so may write straight into their buffers.
static void keepCarriedShapes(scf::ForOp loop, ShapeContext &context) {
  for (OpResult result : loop->getResults())
    if (auto type = dyn_cast<RankedTensorType>(result.getType());
        type && !type.hasStaticShape() && onlyUpdates(loop, result) &&
        !hasOldPins(loop->getParentOfType<ModuleOp>()))
      context.setShape(
          result, context.getRankedShape(loop.getTiedLoopInit(result)->get()));
}

LogicalResult CheckInserter::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    keepCarriedShapes(loop, context);
  size_t position = positions.size() + 1;
  positions[op] = position;
  if (!context.getOpenQuestion().empty())
    return emitNeedForShapes(op, context.getOpenQuestion());
  if (auto check = dyn_cast<einrt::AssertOp>(op)) {
    statedChecks[llvm::join(check.getPieces().getAsValueRange<StringAttr>(),
                            "?")]
        .push_back(check);
    if (!isUnconditional(op))
      return success();
    for (const Requirement &requirement : context.getRequirements()) {
      givenChecks.emplace_back(
          op, getLatestSource(op->getBlock(), requirement.condition));
      if (repeatsChecks)
        overtakable.emplace_back(op, requirement);
    }
    return success();
  }

  if (isa<tensor::ExtractOp, tensor::InsertOp>(op) &&
      op->hasAttr(EinDialect::kInBoundsAttrName))
    return success();
  for (const Requirement &requirement : context.getRequirements()) {
    if (isStated(requirement, op))
      continue;
    Block *block = op->getBlock();
    advance(block, getLatestSource(block, getUsedExtents(requirement)));
    repeatOvertakenChecks(block);
    insertCheck(op, requirement);
  }
  if (isEntry && op->hasTrait<OpTrait::ReturnLike>() &&
      isa<FunctionOpInterface>(op->getParentOp()))
    return declareResults(op);
  // Never move a check above an op with side effects: what a program prints
  // before its fault must still be printed.
  if (isa<cf::AssertOp>(op))
    upstreamChecks.push_back(op);
  else if (!isMemoryEffectFree(op))
    advance(op->getBlock(), op);
  return success();
}

/// No formula gives the exact range of an indexing map that divides. So this
/// builds loops that extract the element at each index. The extractions get
/// bounds checks, and are later erased as dead.
static void probeIndices(linalg::LinalgOp op) {
  auto divides = [](AffineExpr part) {
    return llvm::is_contained({AffineExprKind::Mod, AffineExprKind::FloorDiv,
                               AffineExprKind::CeilDiv},
                              part.getKind())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  for (auto [operand, map] :
       llvm::zip(op->getOperands(), op.getIndexingMapsArray())) {
    if (!isa<TensorType>(operand.getType()) ||
        llvm::none_of(map.getResults(), [&](AffineExpr expr) {
          return expr.walk(divides).wasInterrupted();
        }))
      continue;
    OpBuilder builder(op);
    Location loc = op.getLoc();
    SmallVector<Value> firsts, ends, steps;
    for (Range loop : op.createLoopRanges(builder, loc)) {
      firsts.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, loop.offset));
      ends.push_back(getValueOrCreateConstantIndexOp(builder, loc, loop.size));
      steps.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, loop.stride));
    }
    scf::buildLoopNest(builder, loc, firsts, ends, steps,
                       [&, tensor = operand, map = map](
                           OpBuilder &body, Location, ValueRange loops) {
                         tensor::ExtractOp::create(
                             body, loc, tensor,
                             *affine::expandAffineMap(body, loc, map, loops));
                       });
  }
}

/// Redirects the program's own calls of its entry point to a private copy,
/// because the entry point's signature will change.
static void detachEntry(ModuleOp module, StringRef name) {
  Operation *entry = module.lookupSymbol(name);
  if (!entry || SymbolTable::symbolKnownUseEmpty(entry, module))
    return;
  Operation *copy = entry->clone();
  SymbolTable::setSymbolVisibility(copy, SymbolTable::Visibility::Private);
  (void)SymbolTable::replaceAllSymbolUses(
      entry, SymbolTable(module).insert(copy), module);
}

namespace {
struct InsertChecks : ein::impl::InsertChecksBase<InsertChecks> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk(raiseReports);
    detachEntry(getOperation(), entry);
    getOperation()->walk(probeIndices);
    auto run = [&](FunctionOpInterface function) {
      ShapeContext context;
      CheckInserter inserter(context, function.getName() == entry,
                             !hasOldPins(getOperation()));
      if (failed(inserter.walk(function)))
        return failure();
      inserter.replaceInvalidOps();
      for (Operation *check : inserter.upstreamChecks)
        check->erase();
      eraseUnreachableOps(function);
      return success();
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
