//===- Words.cpp - Factors as words of narrow elements --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Words.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Utils.h"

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

/// The summed axis whose extent is a multiple of `depth`, and along which the
/// most factors are contiguous.
static Axis findWordAxis(const Problem &problem, int64_t depth) {
  auto countAdjacent = [&](Axis axis) {
    return llvm::count_if(problem.sum->factors, [&](const Factor &factor) {
      return factor.reads.front().strides[axis].is(1);
    });
  };
  Axis best = kNoAxis;
  for (Axis axis : problem.getSummedAxes())
    if (problem.extents[axis].getConstant().value_or(1) % depth == 0 &&
        (best == kNoAxis || countAdjacent(axis) > countAdjacent(best)))
      best = axis;
  return best;
}

/// Whether the first factor is the one that a register tile is likely to load
/// as vectors, and the second the one that it broadcasts.
static bool startsWithColumns(const Problem &problem) {
  ArrayRef<Factor> factors = problem.sum->factors;
  Axes written = problem.writes.front().getOrder();
  auto getRank = [&](const Factor &factor) {
    return std::pair(!written.empty() && factor.dependsOn(written.back()),
                     factor.reads.front().isConstant);
  };
  return getRank(factors.front()) > getRank(factors.back());
}

bool codegen::pinsFourBytes(Operation *program) {
  return contains(program, [](Operation *op) {
    auto sum = dyn_cast<einrt::SumOp>(op);
    const Update *update = sum ? sum.findUpdate() : nullptr;
    return update && !update->architecture && update->depth == 4;
  });
}

std::optional<Grouping> codegen::findGrouping(const Problem &problem,
                                              const Machine &machine,
                                              bool allowsPairs) {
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
  // The rows may also be widened to 16 bits, which is done as they are packed.
  Arithmetic mixed = narrow;
  if (allowsPairs)
    (startsWithColumns(problem) ? mixed.rhs : mixed.lhs) = Element::I16;

  auto getCyclesPerTerm = [](const Update *update) {
    return update->cycles / static_cast<double>(update->depth);
  };
  std::optional<Grouping> best;
  for (const Arithmetic &arithmetic : {narrow, mixed}) {
    const Update *update = machine.findUpdate(arithmetic);
    Axis axis = update ? findWordAxis(problem, update->depth) : kNoAxis;
    if (axis != kNoAxis &&
        (!best || getCyclesPerTerm(update) < getCyclesPerTerm(best->update)))
      best = Grouping{update, !(update->arithmetic == arithmetic), axis};
  }
  return best;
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

/// Extends the two low bytes of a word, whose others are 0, to its two halves.
static Value spreadBytes(ImplicitLocOpBuilder &builder, Value word,
                         Element byte) {
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantIntOp::create(builder, word.getType(), number);
  };
  constexpr int64_t kLowBytes = 0x00FF00FF, kSigns = 0x00800080;
  Value shifted = arith::ShLIOp::create(builder, word, constant(CHAR_BIT));
  word = arith::OrIOp::create(builder, word, shifted);
  word = arith::AndIOp::create(builder, word, constant(kLowBytes));
  if (byte == Element::U8)
    return word;
  // This factor turns a sign bit into the eight bits above it.
  constexpr int64_t kSignCopies = 0xFF00 / 0x80;
  Value signs = arith::AndIOp::create(builder, word, constant(kSigns));
  return arith::OrIOp::create(
      builder, word,
      arith::MulIOp::create(builder, signs, constant(kSignCopies)));
}

/// Has a factor read `depth` successive bytes along an axis, and gives them as
/// the low bytes of a word.
static Value readWord(ImplicitLocOpBuilder &builder, Factor &factor, Axis axis,
                      int64_t depth,
                      function_ref<Value(Value, Type)> viewAsWords) {
  Operand narrow = factor.reads.pop_back_val();
  Extent step =
      std::exchange(narrow.strides[axis], narrow.strides[axis] * depth);
  Type type = factor.value.getType(),
       stored = builder.getIntegerType(depth * CHAR_BIT);
  auto addRead = [&](const Operand &operand, Type element) -> Value {
    Value scalar = builder.clone(*narrow.scalar.getDefiningOp())->getResult(0);
    scalar.setType(element);
    factor.reads.emplace_back(operand).scalar = scalar;
    return element == type ? scalar
                           : arith::ExtUIOp::create(builder, type, scalar);
  };

  std::optional<Operand> whole =
      step.is(1) ? addressWords(narrow, depth) : std::nullopt;
  if (Value words = whole ? viewAsWords(narrow.buffer, stored) : Value()) {
    whole->buffer = words;
    return addRead(*whole, stored);
  }
  // The bytes lie apart, so packing gathers them into words.
  Value word;
  for (int64_t index = 0; index < depth; ++index) {
    Operand read = narrow;
    read.offset = narrow.offset + step * index;
    Value byte = addRead(read, narrow.getElementType());
    Value part = arith::ShLIOp::create(
        builder, byte,
        arith::ConstantIntOp::create(builder, type, CHAR_BIT * index));
    word = word ? arith::OrIOp::create(builder, word, part) : part;
  }
  return word;
}

void codegen::groupIntoWords(Problem &problem, const Grouping &grouping,
                             function_ref<Value(Value, Type)> viewAsWords) {
  Sum &sum = *problem.sum;
  sum.update = grouping.update;
  sum.swapsFactors = grouping.swapsFactors;
  Arithmetic arithmetic = sum.swapsFactors ? sum.update->arithmetic.swapped()
                                           : sum.update->arithmetic;
  int64_t depth = sum.update->depth;
  problem.extents[grouping.axis] = problem.extents[grouping.axis] / depth;
  for (auto [factor, element] :
       llvm::zip(sum.factors, std::array{arithmetic.lhs, arithmetic.rhs})) {
    Element byte = *getNarrowElement(factor);
    ImplicitLocOpBuilder builder(factor.value.getLoc(),
                                 factor.value.getDefiningOp());
    Value word = readWord(builder, factor, grouping.axis, depth, viewAsWords);
    factor.value = element == byte ? word : spreadBytes(builder, word, byte);
  }
  problem.mergeAxes(/*kept=*/{}, /*fixed=*/problem.getParallelAxes());
}
