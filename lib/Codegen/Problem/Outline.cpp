//===- Outline.cpp - Turning loop nests into a kernel op ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Outline.h"
#include "Problem/ScalarBody.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/IRMapping.h"

#include <set>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
class Outliner {
public:
  Outliner(const Kernel &kernel, Location loc)
      : kernel(kernel), builder(loc, loc.getContext()) {}

  OutlinedKernel run(StringRef name);

private:
  ArrayAttr collectSizes();
  AffineExpr getExpression(Extent extent);
  AffineMap getExtentMap(ArrayRef<Extent> extents);
  AffineMap getOffsetMap(Extent offset, ArrayRef<Extent> strides);
  AffineMap getOffsetMap(const Operand &operand);
  Value getArgument(Value outer);
  Value cloneScalar(Value scalar, ArrayRef<Operand> reads, IRMapping &clones);
  Value cloneUnread(Value scalar, ArrayRef<Operand> reads, IRMapping &clones);
  SmallVector<int64_t> getSummedLoops(bool areInner = false) const;
  Value buildSum(const Sum &sum);
  void buildOrderedWrite(const OrderedWrite &ordered);
  void buildNest(ArrayRef<Axis> shared);

  const Kernel &kernel;
  ImplicitLocOpBuilder builder;
  OutlinedKernel result;
  IRMapping arguments;
  /// The nest that is being built, and the axes that become its loops.
  const Problem *problem = nullptr;
  Axes loops;
};
} // namespace

/// Makes a size of each atom. A kernel so takes a quotient or a broadcast
/// extent as a plain number, and keeps only its range and its likely value.
ArrayAttr Outliner::collectSizes() {
  std::set<AtomId> atoms;
  auto collect = [&](ArrayRef<Extent> extents) {
    for (Extent extent : extents)
      for (const Summand &term : extent.getPolynomial().getTerms())
        atoms.insert(term.factors.begin(), term.factors.end());
  };
  collect(kernel.guard);
  for (const Problem &nest : kernel.nests) {
    collect(nest.extents);
    for (const Operand *operand : nest.getOperands()) {
      collect(operand->offset);
      collect(operand->strides);
    }
    for (const Table &table : llvm::make_second_range(nest.tables)) {
      collect(table.offset);
      collect(table.strides);
    }
    if (nest.ordered)
      collect(nest.ordered->strides);
  }
  result.sizes.assign(atoms.begin(), atoms.end());

  ExtentPool &pool = kernel.guard.getPool();
  SmallVector<Attribute> sizes;
  for (AtomId atom : atoms) {
    Extent size = pool.getAtomExtent(atom);
    Interval range = pool.getRange(size);
    sizes.push_back(builder.getAttr<einrt::SizeAttr>(size.estimate(),
                                                     range.lower, range.upper));
  }
  return builder.getArrayAttr(sizes);
}

AffineExpr Outliner::getExpression(Extent extent) {
  AffineExpr sum = builder.getAffineConstantExpr(0);
  for (const Summand &term : extent.getPolynomial().getTerms()) {
    AffineExpr product = builder.getAffineConstantExpr(1);
    for (AtomId atom : llvm::reverse(term.factors))
      product = product * builder.getAffineSymbolExpr(
                              llvm::lower_bound(result.sizes, atom) -
                              result.sizes.begin());
    sum = sum + product * term.coefficient;
  }
  return sum;
}

AffineMap Outliner::getExtentMap(ArrayRef<Extent> extents) {
  return AffineMap::get(
      0, result.sizes.size(),
      llvm::map_to_vector(extents,
                          [&](Extent extent) { return getExpression(extent); }),
      builder.getContext());
}

AffineMap Outliner::getOffsetMap(Extent offset, ArrayRef<Extent> strides) {
  AffineExpr sum = builder.getAffineConstantExpr(0);
  for (auto [loop, stride] : llvm::enumerate(strides))
    sum = sum + builder.getAffineDimExpr(loop) * getExpression(stride);
  return AffineMap::get(strides.size(), result.sizes.size(),
                        sum + getExpression(offset));
}

AffineMap Outliner::getOffsetMap(const Operand &operand) {
  return getOffsetMap(operand.offset,
                      llvm::map_to_vector(loops, [&](Axis axis) {
                        return operand.strides[axis];
                      }));
}

Value Outliner::getArgument(Value outer) {
  if (Value known = arguments.lookupOrNull(outer))
    return known;
  Type type = outer.getType();
  if (auto buffer = dyn_cast<MemRefType>(type))
    type = UnrankedMemRefType::get(buffer.getElementType(), Attribute());
  Block *body = result.op->getBody();
  if (llvm::is_contained(kernel.temporaries, outer)) {
    auto entry = OpBuilder::atBlockBegin(body);
    arguments.map(outer,
                  einrt::TemporaryOp::create(entry, builder.getLoc(), type));
  } else {
    result.arguments.push_back(outer);
    arguments.map(outer, body->addArgument(type, builder.getLoc()));
  }
  return arguments.lookup(outer);
}

/// Clones the ops that compute a scalar from the elements of some reads.
Value Outliner::cloneScalar(Value scalar, ArrayRef<Operand> reads,
                            IRMapping &clones) {
  if (Value known = clones.lookupOrNull(scalar))
    return known;
  const Operand *read = llvm::find_if(
      reads, [&](const Operand &operand) { return operand.scalar == scalar; });
  Value clone;
  if (read == reads.end())
    clone = cloneUnread(scalar, reads, clones);
  else if (!read->buffer)
    clone = einrt::PositionOp::create(builder, getOffsetMap(*read));
  else
    clone = einrt::ReadOp::create(builder, scalar.getType(),
                                  getArgument(read->buffer),
                                  getOffsetMap(*read), read->isConstant);
  clones.map(scalar, clone);
  return clone;
}

Value Outliner::cloneUnread(Value scalar, ArrayRef<Operand> reads,
                            IRMapping &clones) {
  Operation *op = scalar.getDefiningOp();
  if (!isInBody(scalar) &&
      !isa_and_nonnull<arith::ConstantOp, complex::ConstantOp>(op))
    return getArgument(scalar);
  // An argument of a linalg body that reads no buffer stands for a scalar
  // operand, such as the value of a `linalg.fill`.
  if (!op)
    return cloneScalar(scalar.getParentBlock()->getParentOp()->getOperand(
                           cast<BlockArgument>(scalar).getArgNumber()),
                       reads, clones);

  auto table = problem->tables.find(scalar);
  bool isGather = table != problem->tables.end();
  SmallVector<Value> operands;
  for (Value operand : op->getOperands().drop_front(isGather))
    operands.push_back(cloneScalar(operand, reads, clones));
  if (!isGather)
    return builder.clone(*op, clones)->getResult(0);
  const auto &[buffer, offset, strides] = table->second;
  return einrt::GatherOp::create(builder, scalar.getType(), getArgument(buffer),
                                 operands, getOffsetMap(offset, strides));
}

SmallVector<int64_t> Outliner::getSummedLoops(bool areInner) const {
  SmallVector<int64_t> summed;
  for (auto [loop, axis] : llvm::enumerate(loops))
    if (problem->isSummed[axis] && problem->isInner(axis) == areInner)
      summed.push_back(static_cast<int64_t>(loop));
  return summed;
}

Value Outliner::buildSum(const Sum &sum) {
  auto build = [&](ArrayRef<Factor> factors, bool isInner, const Update *update,
                   bool swapsFactors, const IRMapping &known) -> Value {
    SmallVector<Value> values;
    for (const Factor &factor : factors) {
      IRMapping clones = known;
      values.push_back(cloneScalar(factor.value, factor.reads, clones));
    }
    Type type = isInner ? sum.subtotal.getType() : sum.getType();
    return einrt::SumOp::create(
        builder, type, vector::stringifyCombiningKind(sum.kind),
        isInner ? builder.getZeroAttr(type) : sum.identity,
        getSummedLoops(isInner), values,
        update ? builder.getStringAttr(update->name) : nullptr,
        update && swapsFactors, /*signed_bytes=*/nullptr);
  };
  IRMapping known;
  Value first = build(sum.factors, /*isInner=*/sum.subtotal != nullptr,
                      sum.update, sum.swapsFactors, known);
  if (!sum.subtotal)
    return first;
  known.map(sum.subtotal, first);
  return build(sum.outerFactors, /*isInner=*/false,
               einrt::findPlainUpdate(sum.getType()), /*swapsFactors=*/false,
               known);
}

void Outliner::buildOrderedWrite(const OrderedWrite &ordered) {
  IRMapping clones;
  auto clone = [&](Value scalar) {
    return cloneScalar(scalar, problem->reads, clones);
  };
  const Operand &write = problem->writes.front();
  SmallVector<Value> indices = llvm::map_to_vector(ordered.indices, clone);
  Value value = clone(write.scalar);
  Shape strides;
  for (Axis axis : loops)
    strides.push_back(write.strides[axis]);
  llvm::append_range(strides, ordered.strides);
  einrt::OrderedWriteOp::create(builder, value, getArgument(write.buffer),
                                indices, getOffsetMap(write.offset, strides),
                                getSummedLoops());
}

void Outliner::buildNest(ArrayRef<Axis> shared) {
  loops = llvm::filter_to_vector(llvm::seq<Axis>(problem->extents.size()),
                                 [&](Axis axis) {
                                   return !problem->extents[axis].is(1) ||
                                          llvm::is_contained(shared, axis);
                                 });
  builder.setInsertionPointToEnd(result.op->getBody());
  auto nest = einrt::NestOp::create(
      builder, AffineMapAttr::get(getExtentMap(problem->getExtents(loops))),
      DenseI64ArrayAttr());
  if (!shared.empty())
    nest.setShared(llvm::map_to_vector(shared, [&](Axis axis) -> int64_t {
      return llvm::find(loops, axis) - loops.begin();
    }));
  builder.createBlock(&nest.getBodyRegion());
  if (problem->ordered)
    return buildOrderedWrite(*problem->ordered);

  IRMapping clones;
  if (problem->sum) {
    Value total = buildSum(*problem->sum);
    for (Value scalar : problem->sum->totals)
      clones.map(scalar, total);
  }
  auto values = llvm::map_to_vector(problem->writes, [&](const Operand &write) {
    return cloneScalar(write.scalar, problem->reads, clones);
  });
  for (auto [write, value] : llvm::zip(problem->writes, values))
    einrt::WriteOp::create(builder, value, getArgument(write.buffer),
                           getOffsetMap(write));
}

OutlinedKernel Outliner::run(StringRef name) {
  ArrayAttr sizes = collectSizes();
  result.op = einrt::KernelOp::create(builder, name, sizes, AffineMapAttr(),
                                      einrt::PlanAttr());
  if (!kernel.guard.is(1))
    result.op->setGuard(getExtentMap(kernel.guard));
  result.op->getBodyRegion().emplaceBlock();
  for (auto [nest, shared] : llvm::zip(kernel.nests, kernel.shared)) {
    problem = &nest;
    buildNest(shared);
  }
  return std::move(result);
}

OutlinedKernel codegen::outline(const Kernel &kernel, StringRef name,
                                Location loc) {
  return Outliner(kernel, loc).run(name);
}

static size_t hashKernel(einrt::KernelOp kernel) {
  llvm::hash_code hash = hash_value(kernel.getSizes());
  kernel.getBody()->walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

einrt::KernelOp UniqueKernels::intern(OwningOpRef<einrt::KernelOp> op,
                                      SymbolTable &symbols) {
  size_t hash = hashKernel(*op);
  for (einrt::KernelOp known :
       llvm::make_second_range(llvm::make_range(kernels.equal_range(hash))))
    if (known.getSizes() == op->getSizes() &&
        known.getGuardAttr() == op->getGuardAttr() &&
        OperationEquivalence::isRegionEquivalentTo(
            &known.getBodyRegion(), &op->getBodyRegion(),
            OperationEquivalence::IgnoreLocations))
      return known;
  einrt::KernelOp kernel = op.release();
  symbols.insert(kernel);
  kernels.emplace(hash, kernel);
  return kernel;
}
