//===- AlignElementwise.cpp - One shape for elementwise ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Elementwise ops fuse only if each reads the one before it in the same shape,
// or transposed. This pass moves the reshapes between them to their inputs.
//
//===----------------------------------------------------------------------===//

#include "LabelSpace.h"
#include "ShapeRewrites.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ein {
#define GEN_PASS_DEF_ALIGNELEMENTWISE
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Whether an einsum multiplies two tensors, and sums only axes of extent 1.
static bool onlyMultiplies(EinsumOp op) {
  std::optional<Equation> equation =
      op && op.getInputs().size() == 2 ? op.parseEquation() : std::nullopt;
  if (!equation)
    return false;
  for (auto [labels, input] : llvm::zip(equation->inputs, op.getInputs()))
    for (auto [label, extent] :
         llvm::zip(labels, cast<ShapedType>(input.getType()).getShape()))
      if (extent != 1 && !llvm::is_contained(equation->output, label))
        return false;
  return true;
}

/// Whether an op works element by element, and may take any shape. Ops on bytes
/// and widenings stay as they are, since the kernels of products that read
/// narrow factors recognize them by their form.
static bool isAlignable(Operation *op) {
  auto isPlain = [](Type type) {
    Type element = getElementTypeOrSelf(type);
    return !isa<TensorType>(type) ||
           (isa<RankedTensorType>(type) && isEinElement(element) &&
            !element.isInteger(8));
  };
  auto widensFactor = [&] {
    return isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op) &&
           llvm::any_of(op->getUsers(), llvm::IsaPred<EinsumOp>);
  };
  return op->getNumResults() == 1 &&
         (isElementwiseOnTensors(op) || isElementwiseGeneric(op) ||
          onlyMultiplies(dyn_cast<EinsumOp>(op))) &&
         op->getDiscardableAttrs().empty() && !widensFactor() &&
         llvm::all_of(op->getOperandTypes(), isPlain) &&
         isPlain(op->getResult(0).getType());
}

/// Whether an op is a piece of arithmetic that only products read. They apply
/// it as they pack their factors, and the ops before it remain an epilogue.
static bool joinsPacking(Operation *op) {
  return isa_and_nonnull<arith::ArithDialect>(op->getDialect()) &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           auto einsum = dyn_cast<EinsumOp>(user);
           return einsum && einsum.getInputs().size() == 2 &&
                  !onlyMultiplies(einsum);
         });
}

namespace {
/// Divides elementwise ops, and the views between them, into groups. Only the
/// last op of a group has users outside it.
struct ElementwiseGroups {
  explicit ElementwiseGroups(Operation *function);

  DenseMap<Operation *, Operation *> lastOf;
  /// The last ops of the groups in which a reshape separates two ops.
  DenseSet<Operation *> misaligned;
};

/// Rebuilds one group in the labels that all its ops have in common.
class GroupAligner {
public:
  GroupAligner(ShapeContext &context, const ElementwiseGroups &groups,
               Operation *last)
      : context(context), groups(groups), space(context, last), last(last),
        result(space.addTensor(last->getResult(0))) {}

  void run();

private:
  struct GroupMember {
    GroupedTensor result;
    /// The sources of the op's operands.
    SmallVector<GroupedTensor> sources;
  };

  bool findMembers();
  Labels getOrder();

  ShapeContext &context;
  const ElementwiseGroups &groups;
  LabelSpace space;
  Operation *last;
  GroupedTensor result;
  llvm::MapVector<Operation *, GroupMember> members;
};
} // namespace

ElementwiseGroups::ElementwiseGroups(Operation *function) {
  DenseSet<Operation *> reshaped;
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    bool isView = isRearrangement(op) && !isa<BroadcastOp>(op);
    if (op->use_empty() || (isView ? llvm::all_of(op->getUsers(), joinsPacking)
                                   : !isAlignable(op)))
      return;
    Operation *last = lastOf.lookup(*op->user_begin());
    if (!last || last->getBlock() != op->getBlock() ||
        llvm::any_of(op->getUsers(), [&](Operation *user) {
          return lastOf.lookup(user) != last;
        })) {
      if (!isView)
        lastOf[op] = op;
      return;
    }
    lastOf[op] = last;
    bool isReshaped = llvm::any_of(op->getUsers(), [&](Operation *user) {
      return reshaped.contains(user);
    });
    if (!isView && isReshaped)
      misaligned.insert(last);
    if (isView && (isReshaped || (isReshaping(op) && !isa<tensor::CastOp>(op))))
      reshaped.insert(op);
  });
}

/// Labels the ops of the group. Returns false if one is read in two ways, as
/// `x` is in `x + x.T`.
bool GroupAligner::findMembers() {
  members.insert({last, {result, {}}});
  for (size_t next = 0; next < members.size(); ++next) {
    auto sources = space.getOperands(members.begin()[next].second.result);
    if (!sources)
      return false;
    for (GroupedTensor &source : *sources) {
      source = space.getSource(source);
      Operation *op = source.tensor.getDefiningOp();
      // An op that is read as a broadcast keeps its smaller shape.
      if (groups.lastOf.lookup(op) != last || isRearrangement(op) ||
          space.getLabels(source).size() < space.getLabels(result).size())
        continue;
      const GroupMember &member =
          members.insert({op, {source, {}}}).first->second;
      if (space.getLabels(member.result) != space.getLabels(source))
        return false;
    }
    members.begin()[next].second.sources = std::move(*sources);
  }
  return members.size() > 1;
}

/// Lists the result's labels. Its axes of extent 1 stay, so that it needs no
/// reshape unless an axis has been split.
Labels GroupAligner::getOrder() {
  Labels order;
  for (const Labels &axis : result.axes)
    if (axis.empty())
      order.push_back(space.addLabel(context.constant(1)));
    else
      llvm::append_range(order, space.getParts(axis));
  return order;
}

void GroupAligner::run() {
  if (!findMembers())
    return;
  Labels order = getOrder();
  if (!space.canBuild(order))
    return;
  auto ops = llvm::to_vector(llvm::make_first_range(members));
  llvm::sort(ops, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  DenseMap<Value, SplitTensor> rebuilt;
  for (Operation *op : ops) {
    SmallVector<SplitTensor> operands;
    for (const GroupedTensor &source : members[op].sources)
      operands.push_back(rebuilt.contains(source.tensor)
                             ? rebuilt[source.tensor]
                             : space.buildSplit(source));
    rebuilt[op->getResult(0)] = space.buildLike(op, operands, order);
  }
  result.tensor.replaceAllUsesWith(
      space.buildJoined(rebuilt[result.tensor], result));
}

namespace {
struct AlignElementwise : ein::impl::AlignElementwiseBase<AlignElementwise> {
  void runOnOperation() override {
    if (hasOldPins(getOperation()))
      return markAllAnalysesPreserved();
    auto run = [](FunctionOpInterface function) {
      ElementwiseGroups groups(function);
      if (groups.misaligned.empty())
        return success();
      auto rewrite = [&](Operation *op, ShapeContext &context) {
        if (groups.misaligned.contains(op))
          GroupAligner(context, groups, op).run();
        return success();
      };
      return rewriteWithShapes(function, rewrite);
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
