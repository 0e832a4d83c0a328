//===- Dataflow.cpp - What the nests of a chain may pass on ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Dataflow.h"
#include "Problem/Chaining.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns the least and the greatest offset of an operand at index 0 of the
/// shared axes.
static std::pair<Extent, Extent> getReach(const Kernel &kernel, size_t nest,
                                          const Operand &operand) {
  const Problem &problem = kernel.nests[nest];
  Extent least = operand.offset, greatest = operand.offset;
  for (Axis axis : problem.getAxes()) {
    if (llvm::is_contained(kernel.shared[nest], axis))
      continue;
    Extent distance = operand.strides[axis] * (problem.extents[axis] - 1);
    least = least + minOf(distance, 0);
    greatest = greatest + maxOf(distance, 0);
  }
  return {least, greatest};
}

/// Whether a read provably strays from what a write has stored for the same
/// index of the shared axes.
static bool strays(const Kernel &kernel, size_t reader, const Operand &read,
                   size_t writer, const Operand &write) {
  const Problem &problem = kernel.nests[reader];
  ExtentPool &pool = problem.getPool();
  // A nest without iterations reads nothing, so it cannot be at fault.
  ExtentPool::Scope scope(pool);
  for (Extent extent : problem.extents) {
    if (extent.is(0))
      return false;
    pool.assume(gt(extent, 0));
  }
  // The read may take words of several elements.
  int64_t depth =
      std::max<int64_t>(read.getElementBytes() / write.getElementBytes(), 1);
  for (auto [taken, written] :
       llvm::zip(kernel.shared[reader], kernel.shared[writer]))
    if (!problem.extents[taken].is(1) &&
        ne(read.strides[taken] * depth, write.strides[written]).is(1))
      return true;
  auto [firstRead, lastRead] = getReach(kernel, reader, read);
  auto [firstWritten, lastWritten] = getReach(kernel, writer, write);
  return lt(firstRead * depth - firstWritten, 0).is(1) ||
         gt((lastRead + 1) * depth - 1 - lastWritten, 0).is(1);
}

static LogicalResult verifyTemporary(const Kernel &kernel, Value temporary) {
  const Problem *writer = llvm::find_if(kernel.nests, [&](const Problem &nest) {
    return llvm::is_contained(nest.getBuffers(), temporary);
  });
  auto numWrites =
      llvm::count_if(temporary.getUsers(), llvm::IsaPred<einrt::WriteOp>);
  Operation *op = temporary.getDefiningOp();
  if (numWrites != 1 || writer == kernel.nests.end() ||
      writer->writes.front().buffer != temporary ||
      llvm::count(writer->getBuffers(), temporary) != 1)
    return op->emitOpError("needs one write, which is the first of its nest "
                           "and precedes all reads");

  // Each thread has room for the elements that its task writes, and no gaps.
  size_t nest = writer - kernel.nests.begin();
  const Operand &write = writer->writes.front();
  Extent count = writer->getPool().constant(1);
  for (Axis axis : writer->getParallelAxes())
    if (!llvm::is_contained(kernel.shared[nest], axis))
      count = count * writer->extents[axis];
  auto [least, greatest] = getReach(kernel, nest, write);
  Extent hasGaps = ne(least, write.offset) | gt(greatest - least + 1, count);
  for (Axis axis : llvm::reverse(kernel.shared[nest])) {
    if (!writer->extents[axis].is(1))
      hasGaps = hasGaps | ne(write.strides[axis], count);
    count = count * writer->extents[axis];
  }
  if (hasGaps.is(1) && !count.is(0))
    return op->emitOpError(
        "must be written without gaps, and with the shared loops outermost");
  return success();
}

LogicalResult codegen::verifyDataflow(const Kernel &kernel,
                                      einrt::KernelOp op) {
  for (Value temporary : kernel.temporaries)
    if (failed(verifyTemporary(kernel, temporary)))
      return failure();
  for (auto [reader, nest] : llvm::enumerate(op.getOps<einrt::NestOp>())) {
    const Problem &problem = kernel.nests[reader];
    if (isCarried(problem, kernel.shared[reader]) && !accumulates(problem))
      return nest->emitOpError("sums over a shared loop, and so must only "
                               "combine the sum with what its result holds");
    for (auto [writer, other] : llvm::enumerate(kernel.nests)) {
      if (writer == reader)
        continue;
      for (const Operand &write : other.writes) {
        if (isCarried(other, kernel.shared[writer]) &&
            llvm::is_contained(problem.getBuffers(), write.buffer))
          return nest->emitOpError("uses the result of nest ")
                 << writer << ", which sums over a shared loop";
        for (const auto &[gathered, table] : problem.tables)
          if (table.buffer == write.buffer)
            return gathered.getDefiningOp()->emitOpError(
                "cannot read a buffer that another nest writes");
        for (const Operand *read : problem.getOperands())
          if (read->buffer == write.buffer &&
              strays(kernel, reader, *read, writer, write))
            return nest->emitOpError("accesses other elements than nest ")
                   << writer
                   << " writes for the same index of the shared loops";
      }
    }
  }
  return success();
}
