//===- Iteration.cpp - Loops over tensors ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The form of a loop and the types that it carries are known only once its body
// is built. So the body is built as a draft, outside the function, and is then
// cloned into an scf.for or an scf.while.
//
//===----------------------------------------------------------------------===//

#include "Layers/Iteration.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
class IterationBuilder {
public:
  IterationBuilder(TensorBuilder &builder, Extent limit, Extent starts,
                   ArrayRef<Tensor> initial)
      : b(builder), limit(limit ? maxOf(limit, 0) : limit), starts(starts),
        initial(initial), shapes(llvm::map_to_vector(initial, [](Tensor x) {
          return x.getShape();
        })) {}

  LoopValues build(LoopBody body);

private:
  Tensor addArgument(const Shape &shape, Type element);
  bool draftBody(LoopBody body);
  bool keepsShapes(ArrayRef<Tensor> arguments);
  SmallVector<Value> cloneBody(OpBuilder &builder, Value index,
                               ValueRange arguments, ValueRange wanted) const;
  SmallVector<Shape> findStackedShapes();
  void addStack(Tensor part, Shape shape, Extent capacity);
  ValueRange buildCounted(Extent count);
  ValueRange buildConditional();

  TensorBuilder &b;
  Extent limit, starts;
  ArrayRef<Tensor> initial;
  /// The shape of each carried tensor, with null for an extent that changes,
  /// and then those of the stacks.
  SmallVector<Shape> shapes;
  /// The body. Its arguments are the index, and a tensor for each shape.
  Block *draft = nullptr;
  LoopValues next;
  /// What those tensors are before the loop, and after the body.
  SmallVector<Value> firsts, yielded;
};
} // namespace

static Value buildCondition(TensorBuilder &b, Extent condition) {
  return b.extractScalar(Tensor::truth(b, condition));
}

Tensor IterationBuilder::addArgument(const Shape &shape, Type element) {
  auto sizes = llvm::map_to_vector(shape, [](Extent extent) {
    return extent ? extent.getConstant().value_or(ShapedType::kDynamic)
                  : ShapedType::kDynamic;
  });
  Value argument =
      draft->addArgument(RankedTensorType::get(sizes, element), b.getLoc());
  b.assumeShape(argument, shape);
  return {b, argument};
}

/// Forgets each extent that the body may change, and tells if there was none.
bool IterationBuilder::keepsShapes(ArrayRef<Tensor> arguments) {
  bool keepsAll = true;
  for (auto [index, shape, before, after] :
       llvm::enumerate(shapes, arguments, next.carried)) {
    if (before.getRank() != after.getRank() ||
        before.getElement() != after.getElement()) {
      b.fail("the body changes the rank or the type of carried value " +
             Twine(index));
      return false;
    }
    for (auto [kept, from, to] :
         llvm::zip(shape, before.getShape(), after.getShape())) {
      if (kept && !b.getPool().provesEqual(from, to)) {
        kept = {};
        keepsAll = false;
      }
    }
  }
  return keepsAll;
}

/// Builds the body for the current shapes, and tells if it keeps them.
bool IterationBuilder::draftBody(LoopBody body) {
  draft = b.addDraft();
  Extent index = b.getScalar(draft->addArgument(b.getIndexType(), b.getLoc()));
  SmallVector<Tensor> arguments;
  for (auto [shape, first] : llvm::zip(shapes, initial))
    arguments.push_back(addArgument(shape, first.getElement()));
  Extent inRange = ge(index, 0);
  if (limit && !limit.is(0))
    inRange = inRange & lt(index, limit);
  bool isFinal = false;
  b.buildIn(draft, inRange, [&] {
    next = body(index, arguments);
    next.goesOn =
        next.goesOn ? b.getPool().simplify(next.goesOn) : b.constant(1);
    isFinal = !b.hasFailed() && keepsShapes(arguments);
  });
  return isFinal;
}

/// Runs the body at a builder's place, and gives the wanted values of it.
SmallVector<Value> IterationBuilder::cloneBody(OpBuilder &builder, Value index,
                                               ValueRange arguments,
                                               ValueRange wanted) const {
  IRMapping clones;
  clones.map(draft->getArgument(0), index);
  clones.map(draft->getArguments().drop_front(), arguments);
  for (Operation &op : *draft)
    builder.clone(op, clones);
  return llvm::map_to_vector(
      wanted, [&](Value value) { return clones.lookupOrDefault(value); });
}

/// The shapes of what the body stacks, in terms of values before the loop. An
/// extent that only the body tells is taken from a trial of the first
/// iteration, of which all that the extent does not need is later erased.
SmallVector<Shape> IterationBuilder::findStackedShapes() {
  auto parts = llvm::map_to_vector(next.stacked,
                                   [](Tensor part) { return part.getShape(); });
  SmallVector<Extent *> unknown;
  SmallVector<Value> wanted;
  b.buildIn(draft, b.constant(1), [&] {
    for (Shape &shape : parts)
      for (Extent &extent : shape)
        if (!b.isKnownOutside(extent, draft)) {
          unknown.push_back(&extent);
          wanted.push_back(b.getIndex(extent));
        }
  });
  if (!wanted.empty()) {
    Value zero = b.getIndex(b.constant(0));
    auto trial = scf::IfOp::create(
        b, buildCondition(b, limit ? starts & gt(limit, 0) : starts),
        [&](OpBuilder &inner, Location loc) {
          scf::YieldOp::create(inner, loc,
                               cloneBody(inner, zero, firsts, wanted));
        },
        [&](OpBuilder &inner, Location loc) {
          scf::YieldOp::create(inner, loc,
                               SmallVector<Value>(wanted.size(), zero));
        });
    for (auto [extent, result] : llvm::zip(unknown, trial.getResults()))
      *extent = b.getScalar(result);
  }
  // Only the body checks that an extent is valid, and it may never run.
  for (Shape &shape : parts)
    for (Extent &extent : shape)
      extent = b.getPool().simplify(maxOf(extent, 0));
  return parts;
}

/// Carries a tensor in which each iteration stores its part. A null capacity
/// stands for one that grows.
void IterationBuilder::addStack(Tensor part, Shape shape, Extent capacity) {
  Shape whole{capacity};
  llvm::append_range(whole, shape);
  Tensor stack = addArgument(shapes.emplace_back(whole), part.getElement());
  Type type = Value(stack).getType();
  whole.front() = capacity ? capacity : b.constant(0);
  firsts.push_back(
      castTensor(b, b.getLoc(), b.makeEmpty(whole, part.getElement()), type));
  b.buildIn(draft, b.constant(1), [&] {
    for (auto [given, wanted] : llvm::zip(part.getShape(), shape))
      b.require(eq(given, wanted), "an iteration gives shape ", part.getShape(),
                ", but the first gave ", shape);
    Slice place(stack);
    place.offsets.front() = b.getScalar(draft->getArgument(0));
    place.sizes.front() = b.constant(1);
    yielded.push_back(castTensor(
        b, b.getLoc(), place.replace(part.reshape(place.sizes)), type));
  });
}

ValueRange IterationBuilder::buildCounted(Extent count) {
  Value zero = b.getIndex(b.constant(0)), end = b.getIndex(count),
        one = b.getIndex(b.constant(1));
  auto step = [&](OpBuilder &inner, Location loc, Value index,
                  ValueRange arguments) {
    scf::YieldOp::create(inner, loc,
                         cloneBody(inner, index, arguments, yielded));
  };
  return scf::ForOp::create(b, zero, end, one, firsts, step).getResults();
}

/// Repeats a step on a state, which starts with an index and a condition, while
/// that index is below `end` and the condition holds.
static ValueRange repeatWhile(
    ImplicitLocOpBuilder &builder, Value end, ValueRange first,
    function_ref<SmallVector<Value>(ImplicitLocOpBuilder &, ValueRange)> step) {
  auto test = [&](OpBuilder &inner, Location loc, ValueRange state) {
    Value isBelow = arith::CmpIOp::create(inner, loc, arith::CmpIPredicate::slt,
                                          state[0], end);
    scf::ConditionOp::create(
        inner, loc, arith::AndIOp::create(inner, loc, isBelow, state[1]),
        state);
  };
  auto advance = [&](OpBuilder &inner, Location loc, ValueRange state) {
    ImplicitLocOpBuilder nested(loc, inner);
    scf::YieldOp::create(nested, step(nested, state));
  };
  return scf::WhileOp::create(builder, TypeRange(first), first, test, advance)
      .getResults();
}

/// Copies a stack of `count` parts into a new one with room for `capacity`.
static Value growStack(ImplicitLocOpBuilder &builder, Value stack, Value count,
                       Value capacity) {
  auto type = cast<RankedTensorType>(stack.getType());
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, builder.getLoc(), stack);
  sizes.front() = capacity;
  Value larger = tensor::EmptyOp::create(builder, sizes, type.getElementType());
  if (llvm::is_contained(type.getShape(), 0))
    return larger;
  sizes.front() = count;
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0)),
      ones(sizes.size(), builder.getIndexAttr(1));
  return tensor::InsertSliceOp::create(builder, stack, larger, zeros, sizes,
                                       ones);
}

/// Gives the number of iterations, the last condition, and the tensors.
ValueRange IterationBuilder::buildConditional() {
  b.buildIn(draft, b.constant(1), [&] {
    Value following = b.getIndex(b.getScalar(draft->getArgument(0)) + 1);
    yielded.insert(yielded.begin(),
                   {following, buildCondition(b, next.goesOn)});
  });
  auto step = [&](ImplicitLocOpBuilder &inner, ValueRange state) {
    return cloneBody(inner, state[0], state.drop_front(2), yielded);
  };
  Value end = b.getIndex(limit ? limit : b.constant(INT64_MAX)),
        one = b.getIndex(b.constant(1));
  SmallVector<Value> first{b.getIndex(b.constant(0)),
                           buildCondition(b, starts)};
  llvm::append_range(first, firsts);
  if (next.stacked.empty())
    return repeatWhile(b, end, first, step);

  // An inner loop fills the stacks in place, and an outer one doubles them. So
  // all copies together take time that is linear in the number of iterations.
  auto growAndFill = [&](ImplicitLocOpBuilder &inner, ValueRange full) {
    Value count = full[0];
    Value doubled = arith::AddIOp::create(
        inner, arith::AddIOp::create(inner, count, count), one);
    Value capacity = arith::MinSIOp::create(inner, doubled, end);
    SmallVector<Value> state(full);
    for (Value &stack : MutableArrayRef(state).take_back(next.stacked.size()))
      stack = growStack(inner, stack, count, capacity);
    return SmallVector<Value>(repeatWhile(inner, capacity, state, step));
  };
  return repeatWhile(b, end, first, growAndFill);
}

LoopValues IterationBuilder::build(LoopBody body) {
  while (!b.hasFailed() && !draftBody(body))
    ;
  if (b.hasFailed())
    return {};
  for (auto [first, last, argument] :
       llvm::zip(initial, next.carried, draft->getArguments().drop_front())) {
    firsts.push_back(castTensor(b, b.getLoc(), first, argument.getType()));
    OpBuilder atEnd(b.getContext());
    atEnd.setInsertionPointToEnd(draft);
    yielded.push_back(castTensor(atEnd, b.getLoc(), last, argument.getType()));
  }
  Extent count = limit && next.goesOn.is(1)
                     ? b.getPool().simplify(select(starts, limit, 0))
                     : Extent();
  SmallVector<Shape> parts = findStackedShapes();
  for (auto [part, shape] : llvm::zip(next.stacked, parts))
    addStack(part, shape, count);
  if (b.hasFailed())
    return {};
  ValueRange results = count ? buildCounted(count) : buildConditional();

  // Later passes do not follow extents through a loop, so views restate them.
  LoopValues whole;
  for (auto [index, shape, result] :
       llvm::enumerate(shapes, results.take_back(shapes.size()))) {
    Slice known(Tensor(b, result));
    for (auto [size, extent] : llvm::zip(known.sizes, shape))
      size = extent ? extent : size;
    bool isStack = index >= initial.size(), hasGrown = isStack && !count;
    if (hasGrown)
      known.sizes.front() = b.getScalar(results.front());
    (isStack ? whole.stacked : whole.carried)
        .push_back(hasGrown ? known.take() : known.whole.reshape(known.sizes));
  }
  return b.hasFailed() ? LoopValues() : whole;
}

LoopValues importer::iterate(Extent limit, Extent starts,
                             ArrayRef<Tensor> initial, TensorBuilder &builder,
                             LoopBody body) {
  return IterationBuilder(builder, limit, starts, initial).build(body);
}
