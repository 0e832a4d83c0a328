//===- Kernel.cpp - The contents of an einrt.kernel -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Kernel.h"
#include "Problem/ScalarBody.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static Shape readExtents(AffineMap map, ExtentPool &pool) {
  return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr result) {
    return evaluateSymbols(result, pool);
  });
}

static Operand readOperand(Value scalar, Value buffer, AffineMap map,
                           ExtentPool &pool) {
  Operand operand{scalar, buffer, pool.constant(0),
                  Shape(map.getNumDims() + 1, pool.constant(0))};
  operand.addIndex(map.getResult(0), pool.constant(1));
  return operand;
}

static void readSum(einrt::SumOp op, ArrayRef<Operand> reads,
                    Problem &problem) {
  Sum &sum = problem.sum.emplace();
  sum.kind = *vector::symbolizeCombiningKind(op.getKind());
  sum.identity = op.getIdentity();
  sum.totals = {op};
  sum.update = op.findUpdate();
  sum.swapsFactors = op.swapsFactors();
  for (Value factor : op.getFactors())
    sum.factors.push_back({factor, findReads(factor, reads)});
  for (int64_t loop : op.getLoops())
    problem.isSummed[getAxis(loop)] = true;
}

/// Adds a second sum to a nest, of which the first becomes the inner level.
static LogicalResult readOuterSum(einrt::SumOp op, ArrayRef<Operand> reads,
                                  Problem &problem) {
  Sum &sum = *problem.sum;
  Axes inner = problem.getSummedAxes();
  sum.subtotal = std::exchange(sum.totals.front(), op);
  sum.identity = op.getIdentity();
  for (Value factor : op.getFactors())
    sum.outerFactors.push_back({factor, findReads(factor, reads)});
  bool repeatsLoop = false;
  for (int64_t loop : op.getLoops())
    repeatsLoop |= std::exchange(problem.isSummed[getAxis(loop)], true);
  if (repeatsLoop || problem.getInnerAxes() != inner)
    return op.emitOpError("needs factors that read along each of its loops, "
                          "and along none of the first sum's");
  if (!llvm::all_of(inner, [&](Axis axis) {
        return problem.extents[axis].getConstant() > 0;
      }))
    return op.emitOpError(
        "needs a first sum whose loops have static, positive extents");
  return success();
}

static void readOrderedWrite(einrt::OrderedWriteOp op, Problem &problem) {
  Operand write = readOperand(op.getValue(), op.getBuffer(), op.getMap(),
                              problem.getPool());
  size_t numAxes = problem.extents.size();
  problem.ordered = {op.getIndices(),
                     Shape(llvm::drop_begin(write.strides, numAxes))};
  write.strides.truncate(numAxes);
  problem.writes = {write};
  for (int64_t loop : op.getLoops())
    problem.isSummed[getAxis(loop)] = true;
}

static FailureOr<Problem> readNest(einrt::NestOp nest, ExtentPool &pool) {
  Problem problem;
  problem.extents = readExtents(nest.getExtents(), pool);
  problem.extents.insert(problem.extents.begin(), pool.constant(1));
  problem.isSummed.resize(problem.extents.size());

  SmallVector<Operand> reads;
  SmallVector<Value> results;
  for (Operation &op : *nest.getBody()) {
    if (auto read = dyn_cast<einrt::ReadOp>(op)) {
      reads.push_back(readOperand(read, read.getBuffer(), read.getMap(), pool));
      reads.back().isConstant = read.getConstant();
    } else if (auto position = dyn_cast<einrt::PositionOp>(op)) {
      reads.push_back(readOperand(position, {}, position.getMap(), pool));
    } else if (auto gather = dyn_cast<einrt::GatherOp>(op)) {
      Operand table = readOperand(gather, {}, gather.getMap(), pool);
      problem.tables[gather] = {gather.getBuffer(), table.offset,
                                Shape(llvm::drop_begin(table.strides))};
    } else if (auto sum = dyn_cast<einrt::SumOp>(op)) {
      if (!problem.sum)
        readSum(sum, reads, problem);
      else if (failed(readOuterSum(sum, reads, problem)))
        return failure();
    } else if (auto write = dyn_cast<einrt::WriteOp>(op)) {
      results.push_back(write.getValue());
      problem.writes.push_back(readOperand(write.getValue(), write.getBuffer(),
                                           write.getMap(), pool));
    } else if (auto write = dyn_cast<einrt::OrderedWriteOp>(op)) {
      results.push_back(write.getValue());
      llvm::append_range(results, write.getIndices());
      readOrderedWrite(write, problem);
    } else if (!hasVectorForm(&op) && !isa<einrt::WidenPairOp>(op)) {
      return op.emitOpError("has no vector form, which a kernel needs");
    }
    if (!llvm::all_of(op.getResultTypes(), isSupportedElement))
      return op.emitOpError("has a type that no kernel can compute in");
  }
  problem.reads = findReads(results, reads);

  for (Axis axis : problem.getSummedAxes())
    for (const Operand &operand :
         llvm::concat<Operand>(problem.reads, problem.writes))
      if (problem.sum && operand.dependsOn(axis))
        return nest.emitOpError("uses the summed loop ")
               << getLoop(axis) << " outside the factors of its sum";
  return problem;
}

FailureOr<Kernel> codegen::readKernel(einrt::KernelOp op, ExtentPool &pool) {
  assert(pool.getNumAtoms() == 0 && "the sizes must be the first atoms");
  for (auto size : op.getSizes().getAsRange<einrt::SizeAttr>())
    pool.symbol({size.getMin(), size.getMax()}, size.getLikely());

  std::optional<Kernel> kernel;
  for (auto nest : op.getOps<einrt::NestOp>()) {
    FailureOr<Problem> problem = readNest(nest, pool);
    if (failed(problem))
      return failure();
    if (kernel)
      kernel->append(std::move(*problem), {});
    else
      kernel.emplace(std::move(*problem));
    kernel->shared.back() = llvm::map_to_vector(nest.getShared(), getAxis);
  }
  for (auto temporary : op.getOps<einrt::TemporaryOp>())
    kernel->temporaries.push_back(temporary);
  if (op.getGuard())
    kernel->guard = readExtents(*op.getGuard(), pool).front();
  return std::move(*kernel);
}
