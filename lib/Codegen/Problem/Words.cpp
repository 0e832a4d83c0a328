//===- Words.cpp - Factors as words of narrow elements --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Words.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/BitFields.h"
#include "Problem/ScalarBody.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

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

bool codegen::mayGroupPairs(ModuleOp program) {
  if (!hasOldPins(program))
    return true;
  return !contains(program, [&](Operation *op) {
    if (auto read = dyn_cast<einrt::ReadOp>(op))
      return read.getType().isBF16();
    auto sum = dyn_cast<einrt::SumOp>(op);
    const Update *update = sum ? sum.findUpdate() : nullptr;
    return update && !update->architecture && update->depth == 4;
  });
}

/// The `bf16` that a factor widens, or null.
static Value getHalf(const Factor &factor) {
  auto widening = factor.value.getDefiningOp<arith::ExtFOp>();
  return widening && widening.getIn().getType().isBF16() ? widening.getIn()
                                                         : Value();
}

/// Whether a factor is a `bf16` that is worth putting into words. One that is
/// computed takes longer in words, so it must then serve many results.
static bool suitsFloatWords(const Problem &problem, const Factor &factor) {
  // From this many uses on, a factor is computed once, as it is packed.
  constexpr double kLeastUses = 16;
  if (!getHalf(factor) || factor.reads.empty())
    return false;
  if (getHalf(factor) == factor.reads.front().scalar)
    return true;
  Axes others = problem.getParallelAxes();
  llvm::erase_if(others, [&](Axis axis) { return factor.dependsOn(axis); });
  return problem.tables.empty() &&
         getVolume(problem.getEstimates(), others) >= kLeastUses;
}

/// The portable dot product of `bf16` gains nothing over `fma`.
static std::optional<Grouping> findFloatGrouping(const Problem &problem,
                                                 const Machine &machine) {
  const Update *update =
      machine.findUpdate({Element::BF16, Element::BF16, Element::F32});
  if (!update->architecture ||
      !llvm::all_of(problem.sum->factors, [&](const Factor &factor) {
        return suitsFloatWords(problem, factor);
      }))
    return std::nullopt;
  Axis axis = findWordAxis(problem, update->depth);
  if (axis == kNoAxis)
    return std::nullopt;
  return Grouping{update, /*swapsFactors=*/false, axis};
}

std::optional<Grouping> codegen::findGrouping(const Problem &problem,
                                              const Machine &machine,
                                              bool allowsPairs) {
  if (!problem.sum || !problem.sum->update)
    return std::nullopt;
  if (problem.sum->subtotal)
    return findFieldGrouping(problem, machine);
  if (problem.sum->update->arithmetic == Arithmetic::of(Element::F32) &&
      problem.sum->getType().isF32())
    return allowsPairs ? findFloatGrouping(problem, machine) : std::nullopt;
  ArrayRef<Factor> factors = problem.sum->factors;
  std::optional<Element> lhs = getNarrowElement(factors.front()),
                         rhs = getNarrowElement(factors.back());
  // The factors of a deeper update are words already.
  if (!lhs || !rhs || problem.sum->update->depth > 1)
    return std::nullopt;
  Arithmetic narrow = problem.sum->update->arithmetic;
  narrow.lhs = *lhs;
  narrow.rhs = *rhs;
  // The bytes may also be widened to 16 bits, as they are loaded or packed.
  Arithmetic halves = narrow;
  if (allowsPairs)
    halves.lhs = halves.rhs = Element::I16;

  auto getCyclesPerTerm = [](const Update *update) {
    return update->cycles / static_cast<double>(update->depth);
  };
  std::optional<Grouping> best;
  for (const Arithmetic &arithmetic : {narrow, halves}) {
    const Update *update = machine.findUpdate(arithmetic);
    // In a sum of 16 bits, the update for halves is the plain one.
    Axis axis = update && update->depth > 1
                    ? findWordAxis(problem, update->depth)
                    : kNoAxis;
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

/// Has a factor read `depth` successive bytes along an axis, and gives them as
/// a word, in which they have equal shares of the bits.
static Value readWord(Factor &factor, Axis axis, int64_t depth,
                      function_ref<bool(Value)> mayReadWords) {
  ImplicitLocOpBuilder builder(factor.value.getLoc(),
                               factor.value.getDefiningOp());
  bool isSigned = getNarrowElement(factor) == Element::I8;
  Operand narrow = factor.reads.pop_back_val();
  Extent step =
      std::exchange(narrow.strides[axis], narrow.strides[axis] * depth);
  Type type = factor.value.getType();
  int64_t bits = type.getIntOrFloatBitWidth() / depth;
  auto addRead = [&](const Operand &operand, Type element) -> Value {
    Value scalar = builder.clone(*narrow.scalar.getDefiningOp())->getResult(0);
    scalar.setType(element);
    return factor.reads.emplace_back(operand).scalar = scalar;
  };

  if (std::optional<Operand> whole = step.is(1) && mayReadWords(narrow.buffer)
                                         ? addressWords(narrow, depth)
                                         : std::nullopt) {
    Value word = addRead(*whole, builder.getIntegerType(depth * CHAR_BIT));
    return word.getType() == type
               ? word
               : einrt::WidenPairOp::create(builder, type, word, isSigned);
  }
  // The bytes lie apart, so packing gathers them into words.
  Value word;
  for (int64_t index = 0; index < depth; ++index) {
    Operand read = narrow;
    read.offset = narrow.offset + step * index;
    Value part = addRead(read, narrow.getElementType());
    if (isSigned && bits > CHAR_BIT)
      part =
          arith::ExtSIOp::create(builder, builder.getIntegerType(bits), part);
    part = arith::ExtUIOp::create(builder, type, part);
    part = arith::ShLIOp::create(
        builder, part,
        arith::ConstantIntOp::create(builder, type, bits * index));
    word = word ? arith::OrIOp::create(builder, word, part) : part;
  }
  return word;
}

/// Computes a scalar of a nest again, from the values that `clones` has for
/// its reads.
static Value recompute(OpBuilder &builder, Value scalar, IRMapping &clones) {
  Operation *op = scalar.getDefiningOp();
  if (op && isInBody(scalar) && !clones.contains(scalar)) {
    for (Value operand : op->getOperands())
      recompute(builder, operand, clones);
    builder.clone(*op, clones);
  }
  return clones.lookupOrDefault(scalar);
}

/// Has a factor take two successive `bf16` along an axis, and gives them as the
/// bits of an `f32`.
static Value readFloatWord(Factor &factor, Axis axis,
                           function_ref<bool(Value)> mayReadWords) {
  constexpr int64_t kDepth = 2, kHalfBits = 16;
  ImplicitLocOpBuilder builder(factor.value.getLoc(),
                               factor.value.getDefiningOp());
  Value half = getHalf(factor);
  SmallVector<Operand, 1> reads = std::exchange(factor.reads, {});
  auto moveTo = [&](Operand read, int64_t index) {
    read.offset = read.offset + read.strides[axis] * index;
    read.strides[axis] = read.strides[axis] * kDepth;
    return read;
  };
  auto addRead = [&](const Operand &read) -> Value {
    return factor.reads.emplace_back(read).scalar =
               builder.clone(*read.scalar.getDefiningOp())->getResult(0);
  };

  if (const Operand &read = reads.front(); read.scalar == half &&
                                           read.strides[axis].is(1) &&
                                           mayReadWords(read.buffer)) {
    if (std::optional<Operand> whole = addressWords(moveTo(read, 0), kDepth)) {
      Value word = addRead(*whole);
      word.setType(builder.getF32Type());
      return word;
    }
  }
  Value word;
  for (int64_t index = 0; index < kDepth; ++index) {
    IRMapping clones;
    for (const Operand &read : reads)
      clones.map(read.scalar, addRead(moveTo(read, index)));
    Value part = arith::BitcastOp::create(builder, builder.getI16Type(),
                                          recompute(builder, half, clones));
    part = arith::ExtUIOp::create(builder, builder.getI32Type(), part);
    if (word) {
      Value shift =
          arith::ConstantIntOp::create(builder, part.getType(), kHalfBits);
      part = arith::OrIOp::create(builder, word,
                                  arith::ShLIOp::create(builder, part, shift));
    }
    word = part;
  }
  return arith::BitcastOp::create(builder, builder.getF32Type(), word);
}

void codegen::groupIntoWords(Problem &problem, const Grouping &grouping,
                             function_ref<bool(Value)> mayReadWords) {
  Sum &sum = *problem.sum;
  sum.update = grouping.update;
  sum.swapsFactors = grouping.swapsFactors;
  int64_t depth = sum.update->depth;
  problem.extents[grouping.axis] = problem.extents[grouping.axis] / depth;
  for (Factor &factor : sum.factors)
    factor.value = getHalf(factor)
                       ? readFloatWord(factor, grouping.axis, mayReadWords)
                       : readWord(factor, grouping.axis, depth, mayReadWords);
  problem.mergeAxes(/*kept=*/{}, /*fixed=*/problem.getParallelAxes());
}
