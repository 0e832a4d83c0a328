//===- ByteProducts.cpp - Products of bytes, four at a time ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/ByteProducts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static bool isWidenedByte(const Factor &factor) {
  Operation *widening = factor.value.getDefiningOp();
  return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(widening) &&
         factor.reads.size() == 1 &&
         factor.reads.front().scalar == widening->getOperand(0) &&
         factor.reads.front().getElementType().isInteger(8);
}

Axis codegen::findByteAxis(const Problem &problem) {
  if (!problem.sum || problem.sum->factors.size() != 2 ||
      !problem.sum->getType().isInteger(32) ||
      !llvm::all_of(problem.sum->factors, isWidenedByte))
    return kNoAxis;
  auto countAdjacent = [&](Axis axis) {
    return llvm::count_if(problem.sum->factors, [&](const Factor &factor) {
      return factor.reads.front().strides[axis].is(1);
    });
  };
  Axis best = kNoAxis;
  for (Axis axis : problem.getSummedAxes())
    if (problem.extents[axis].getConstant().value_or(1) % kWordBytes == 0 &&
        (best == kNoAxis || countAdjacent(axis) > countAdjacent(best)))
      best = axis;
  return best;
}

static std::optional<Extent> countWords(Extent bytes) {
  ExtentPool &pool = bytes.getPool();
  std::optional<Polynomial> words =
      bytes.getPolynomial().divide(pool.constant(kWordBytes).getPolynomial());
  return words ? std::optional(pool.get(*words)) : std::nullopt;
}

void codegen::groupBytes(Problem &problem, Axis axis,
                         function_ref<Value(Value)> viewAsWords) {
  problem.extents[axis] = problem.extents[axis] / kWordBytes;
  for (Factor &factor : problem.sum->factors) {
    Operation *widening = factor.value.getDefiningOp();
    problem.sum->signedBytes.push_back(isa<arith::ExtSIOp>(widening));
    Operand byte = factor.reads.pop_back_val();
    Extent step =
        std::exchange(byte.strides[axis], byte.strides[axis] * kWordBytes);

    bool isInWords = step.is(1) && countWords(byte.offset) &&
                     llvm::all_of(byte.strides, countWords);
    if (Value words = isInWords ? viewAsWords(byte.buffer) : Value()) {
      Operand &word = factor.reads.emplace_back(byte);
      word.scalar = factor.value;
      word.buffer = words;
      word.offset = *countWords(byte.offset);
      for (Extent &stride : word.strides)
        stride = *countWords(stride);
      continue;
    }
    // The bytes lie apart, so packing gathers them into words.
    ImplicitLocOpBuilder builder(widening->getLoc(), widening);
    Type type = builder.getI32Type();
    for (int64_t index = 0; index < kWordBytes; ++index) {
      Operand &read = factor.reads.emplace_back(byte);
      read.offset = byte.offset + step * index;
      read.scalar = builder.clone(*byte.scalar.getDefiningOp())->getResult(0);
      Value part = arith::ShLIOp::create(
          builder, arith::ExtUIOp::create(builder, type, read.scalar),
          arith::ConstantIntOp::create(builder, type, CHAR_BIT * index));
      factor.value =
          index == 0 ? part : arith::OrIOp::create(builder, factor.value, part);
    }
  }
  problem.mergeAxes(/*kept=*/{}, /*fixed=*/problem.getParallelAxes());
}
