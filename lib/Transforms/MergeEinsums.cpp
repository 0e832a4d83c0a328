//===- MergeEinsums.cpp - One einsum from several -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "Analysis/Attention.h"
#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "StepBuilder.h"
#include "Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace mlir::ein {
#define GEN_PASS_DEF_MERGEEINSUMS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
/// An equation and its operands.
struct Product {
  Equation equation;
  SmallVector<Value> inputs;
};

class Merger : public ShapeWalker {
public:
  Merger(ShapeContext &context, bool reassociates)
      : ShapeWalker(context), reassociates(reassociates) {}

private:
  LogicalResult visit(Operation *op) override;
  /// The multiply-adds of the best order, if dynamic extents are some multiple
  /// of their estimates.
  double getWork(const Product &product, double scale);
  bool gains(const Product &merged, const Product &outer, const Product &inner);
  EinsumOp mergeProducer(EinsumOp op);
  void mergeSiblings(EinsumOp op);
  EinsumOp build(OpBuilder &builder, Location loc, const Product &product);

  bool reassociates;
  /// The ops that have been merged into others. They stay in the IR until the
  /// walk is over, but no longer count as users.
  DenseSet<Operation *> replaced;
};
} // namespace

static std::optional<Product> getProduct(EinsumOp op) {
  std::optional<Equation> equation =
      op && !op.getPath() ? op.parseEquation() : std::nullopt;
  return equation ? std::optional(Product{*equation, op.getInputs()})
                  : std::nullopt;
}

EinsumOp Merger::build(OpBuilder &builder, Location loc,
                       const Product &product) {
  auto op = EinsumOp::create(builder, loc, product.equation, product.inputs);
  (void)context.evaluate(op);
  op->getResult(0).setType(context.getSharpestType(op));
  return op;
}

double Merger::getWork(const Product &product, double scale) {
  Network network{dropBroadcastAxes(context, product.equation, product.inputs),
                  {}};
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(context, product.equation, product.inputs))
    network.extents[label] = std::max(static_cast<double>(extent.estimate()) *
                                          (extent.getConstant() ? 1 : scale),
                                      1.0);
  return ContractionTree(network, findContractionOrder(network)).getWork();
}

/// The program's own order is kept unless another is clearly better for the
/// likely sizes. That one must not be worse for far smaller or larger sizes
/// either.
bool Merger::gains(const Product &merged, const Product &outer,
                   const Product &inner) {
  constexpr double kClearGain = 0.8, kFarLarger = 16;
  return llvm::all_of(ArrayRef<double>{1, 0, kFarLarger}, [&](double scale) {
    return getWork(merged, scale) <=
           (scale == 1 ? kClearGain : 1) *
               (getWork(outer, scale) + getWork(inner, scale));
  });
}

/// Puts the operands of `inner` in the place of the operand that it computes.
static Product substitute(Product outer, size_t operand, const Product &inner) {
  Label unused = outer.equation.getUnusedLabel();
  DenseMap<Label, Label> names;
  for (auto [own, name] :
       llvm::zip(inner.equation.output, outer.equation.inputs[operand]))
    names[own] = name;
  outer.equation.inputs.erase(outer.equation.inputs.begin() + operand);
  outer.inputs.erase(outer.inputs.begin() + operand);
  for (Labels labels : inner.equation.inputs) {
    for (Label &label : labels)
      label = names.contains(label) ? names[label] : names[label] = unused--;
    outer.equation.inputs.push_back(labels);
  }
  outer.inputs.append(inner.inputs);
  return outer;
}

static bool hasDiagonal(const Labels &labels) {
  return DenseSet<Label>(labels.begin(), labels.end()).size() < labels.size();
}

EinsumOp Merger::mergeProducer(EinsumOp op) {
  // The order of this many operands is found exactly, and in microseconds.
  constexpr size_t kMaxOperands = 8;
  std::optional<Product> outer = getProduct(op);
  for (size_t operand = 0; outer && operand < outer->inputs.size(); ++operand) {
    auto producer = outer->inputs[operand].getDefiningOp<EinsumOp>();
    // Inside a diagonal, the producer's extents of 1 would no longer broadcast.
    if (!producer || producer->getBlock() != op->getBlock() ||
        hasDiagonal(outer->equation.inputs[operand]) ||
        llvm::count_if(producer->getUsers(), [&](Operation *user) {
          return !replaced.contains(user);
        }) != 1)
      continue;
    std::optional<Product> inner = getProduct(producer);
    if (!inner ||
        outer->inputs.size() + inner->inputs.size() > kMaxOperands + 1)
      continue;
    Product merged = substitute(*outer, operand, *inner);
    if (!gains(merged, *outer, *inner))
      continue;
    // A long attention keeps its order. If its queries come from another one, a
    // few likely positions would favor multiplying those values by the keys,
    // which takes memory that is quadratic in the length.
    if (!findLongScoreOps(op, context).empty())
      break;
    OpBuilder builder(op);
    EinsumOp result = build(builder, op.getLoc(), merged);
    op.replaceAllUsesWith(
        castTensor(builder, op.getLoc(), result, op.getType()));
    replaced.insert(op);
    replaced.insert(producer);
    return result;
  }
  return {};
}

/// Merges products that share one large operand, by concatenating their narrow
/// operands. Such products are bound by memory, and the merged one reads the
/// large operand once. Wider products are bound by arithmetic, and gain more by
/// keeping their own epilogues.
void Merger::mergeSiblings(EinsumOp op) {
  // An operand of this many bytes does not stay in a core's caches, and this
  // many columns fill one register tile.
  constexpr int64_t kLargeBytes = 2 << 20, kMaxColumns = 64;
  // A merged product has no epilogue, so its result is read again. That costs
  // little if it is this many times smaller than the shared operand.
  constexpr int64_t kSmallerBy = 8;
  std::optional<Product> product = getProduct(op);
  if (!product || product->inputs.size() != 2)
    return;
  auto getBytes = [&](Value value) {
    return context.getPool().product(context.getRankedShape(value)).estimate() *
           getElementBytes(getElementTypeOrSelf(value));
  };
  size_t own = getBytes(product->inputs[1]) < getBytes(product->inputs[0]);
  Value shared = product->inputs[1 - own];
  const Equation &equation = product->equation;
  const Labels &labels = equation.inputs[own];
  auto column = llvm::find_if(labels, [&](Label label) {
    return llvm::is_contained(equation.output, label) &&
           !llvm::is_contained(equation.inputs[1 - own], label);
  });
  auto type = cast<RankedTensorType>(product->inputs[own].getType());
  if (getBytes(shared) < std::max(kLargeBytes, kSmallerBy * getBytes(op)) ||
      column == labels.end() || hasDiagonal(labels) || !type.hasStaticShape())
    return;

  int64_t axis = column - labels.begin(), columns = 0;
  SmallVector<EinsumOp> siblings;
  SmallVector<Value> parts;
  // An op is listed once for each use, so twice if it is a Gram matrix.
  SetVector<Operation *> users(shared.user_begin(), shared.user_end());
  for (Operation *user : llvm::reverse(users)) {
    auto other = dyn_cast<EinsumOp>(user);
    if (!other || replaced.contains(other) ||
        other->getBlock() != op->getBlock() || other->isBeforeInBlock(op) ||
        other.getEquation() != op.getEquation() ||
        other.getInputs()[1 - own] != shared)
      continue;
    Value part = other.getInputs()[own];
    auto partType = dyn_cast<RankedTensorType>(part.getType());
    Operation *source = part.getDefiningOp();
    if (!partType || partType.getRank() != type.getRank() ||
        !partType.hasStaticShape() ||
        partType.getShape().take_front(axis) !=
            type.getShape().take_front(axis) ||
        partType.getShape().drop_front(axis + 1) !=
            type.getShape().drop_front(axis + 1) ||
        (source && source->getBlock() == op->getBlock() &&
         !source->isBeforeInBlock(op)) ||
        columns + partType.getDimSize(axis) > kMaxColumns)
      continue;
    columns += partType.getDimSize(axis);
    siblings.push_back(other);
    parts.push_back(part);
  }
  if (siblings.size() < 2 || !llvm::is_contained(siblings, op))
    return;

  OpBuilder builder(op);
  Location loc = op.getLoc();
  product->inputs[own] = tensor::ConcatOp::create(builder, loc, axis, parts);
  EinsumOp all = build(builder, loc, *product);
  size_t resultAxis =
      llvm::find(equation.output, *column) - equation.output.begin();
  SmallVector<OpFoldResult> sizes = ExtentBuilder(context, builder, loc)
                                        .getMixed(context.getRankedShape(all)),
                            starts(sizes.size(), builder.getIndexAttr(0)),
                            steps(sizes.size(), builder.getIndexAttr(1));
  columns = 0;
  for (auto [sibling, part] : llvm::zip(siblings, parts)) {
    int64_t width = cast<RankedTensorType>(part.getType()).getDimSize(axis);
    starts[resultAxis] =
        builder.getIndexAttr(std::exchange(columns, columns + width));
    sizes[resultAxis] = builder.getIndexAttr(width);
    auto slice = tensor::ExtractSliceOp::create(builder, sibling.getLoc(), all,
                                                starts, sizes, steps);
    (void)context.evaluate(slice);
    sibling.replaceAllUsesWith(
        castTensor(builder, loc, slice, sibling.getType()));
    replaced.insert(sibling);
  }
}

LogicalResult Merger::visit(Operation *any) {
  auto op = dyn_cast<EinsumOp>(any);
  if (!op || replaced.contains(op))
    return success();
  while (EinsumOp merged = reassociates ? mergeProducer(op) : nullptr)
    op = merged;
  mergeSiblings(op);
  return success();
}

namespace {
struct MergeEinsums : ein::impl::MergeEinsumsBase<MergeEinsums> {
  using Base::Base;

  void runOnOperation() override {
    if (!contains(getOperation(), llvm::IsaPred<EinsumOp>))
      return markAllAnalysesPreserved();
    auto run = [&](FunctionOpInterface function) {
      ShapeContext context;
      LogicalResult status = Merger(context, reassociate).walk(function);
      eraseDeadOps(function);
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
