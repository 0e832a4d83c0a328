//===- Words.cpp - Factors as words of narrow elements --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Words.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The element that a factor reads, if it does nothing but widen one byte.
static std::optional<Element> getNarrowElement(const Factor &factor) {
  Operation *widening = factor.value.getDefiningOp();
  if (!isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(widening) ||
      factor.reads.size() != 1 ||
      factor.reads.front().scalar != widening->getOperand(0) ||
      !factor.reads.front().getElementType().isInteger(8))
    return std::nullopt;
  return isa<arith::ExtSIOp>(widening) ? Element::I8 : Element::U8;
}

std::optional<Grouping> codegen::findGrouping(const Problem &problem,
                                              const Machine &machine) {
  if (!problem.sum || !problem.sum->update)
    return std::nullopt;
  ArrayRef<Factor> factors = problem.sum->factors;
  std::optional<Element> lhs = getNarrowElement(factors.front()),
                         rhs = getNarrowElement(factors.back());
  // The factors of a deeper update are words already.
  if (!lhs || !rhs || problem.sum->update->depth > 1)
    return std::nullopt;
  Arithmetic narrow = problem.sum->update->arithmetic;
  narrow.lhs = *lhs;
  narrow.rhs = *rhs;
  const Update *update = machine.findUpdate(narrow);
  if (!update)
    return std::nullopt;

  auto countAdjacent = [&](Axis axis) {
    return llvm::count_if(factors, [&](const Factor &factor) {
      return factor.reads.front().strides[axis].is(1);
    });
  };
  Axis best = kNoAxis;
  for (Axis axis : problem.getSummedAxes())
    if (problem.extents[axis].getConstant().value_or(1) % update->depth == 0 &&
        (best == kNoAxis || countAdjacent(axis) > countAdjacent(best)))
      best = axis;
  if (best == kNoAxis)
    return std::nullopt;
  return Grouping{update, !(update->arithmetic == narrow), best};
}

/// Converts the offset and strides of a read from elements to words of `depth`
/// elements. Returns nothing unless all of them are whole words.
static std::optional<Operand> addressWords(Operand read, int64_t depth) {
  ExtentPool &pool = read.offset.getPool();
  auto divide = [&](Extent &elements) {
    std::optional<Polynomial> words =
        elements.getPolynomial().divide(pool.constant(depth).getPolynomial());
    if (words)
      elements = pool.get(*words);
    return words.has_value();
  };
  if (divide(read.offset) && llvm::all_of(read.strides, divide))
    return read;
  return std::nullopt;
}

void codegen::groupIntoWords(Problem &problem, const Grouping &grouping,
                             function_ref<Value(Value)> viewAsWords) {
  Sum &sum = *problem.sum;
  sum.update = grouping.update;
  sum.swapsFactors = grouping.swapsFactors;
  Axis axis = grouping.axis;
  int64_t depth = sum.update->depth;
  problem.extents[axis] = problem.extents[axis] / depth;
  for (Factor &factor : sum.factors) {
    Operand narrow = factor.reads.pop_back_val();
    Extent step =
        std::exchange(narrow.strides[axis], narrow.strides[axis] * depth);

    std::optional<Operand> word =
        step.is(1) ? addressWords(narrow, depth) : std::nullopt;
    if (Value words = word ? viewAsWords(narrow.buffer) : Value()) {
      word->scalar = factor.value;
      word->buffer = words;
      factor.reads.push_back(*word);
      continue;
    }
    // The elements lie apart, so packing gathers them into words.
    ImplicitLocOpBuilder builder(factor.value.getLoc(),
                                 factor.value.getDefiningOp());
    Type type = sum.getType();
    int64_t bits = narrow.getElementType().getIntOrFloatBitWidth();
    for (int64_t index = 0; index < depth; ++index) {
      Operand &read = factor.reads.emplace_back(narrow);
      read.offset = narrow.offset + step * index;
      read.scalar = builder.clone(*narrow.scalar.getDefiningOp())->getResult(0);
      Value part = arith::ShLIOp::create(
          builder, arith::ExtUIOp::create(builder, type, read.scalar),
          arith::ConstantIntOp::create(builder, type, bits * index));
      factor.value =
          index == 0 ? part : arith::OrIOp::create(builder, factor.value, part);
    }
  }
  problem.mergeAxes(/*kept=*/{}, /*fixed=*/problem.getParallelAxes());
}
