//===- BitFields.cpp - Products with fields of bytes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/BitFields.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Multiplying a byte by this repeats it in all four bytes of a word.
constexpr int64_t kEachByte = 0x01010101;

namespace {
/// The factor `(byte >> shift) & mask`, where `shift` is a multiple of a
/// position.
struct BitField {
  size_t factor;
  Operand byte, position;
  Value shift;
  int64_t mask;
};
} // namespace

/// The read that a scalar is, after a conversion by `Op`.
template <typename Op>
static const Operand *findConvertedRead(const Factor &factor, Value scalar) {
  if (auto conversion = scalar.getDefiningOp<Op>())
    for (const Operand &read : factor.reads)
      if (read.scalar == conversion.getIn())
        return &read;
  return nullptr;
}

static std::optional<BitField> matchField(const Problem &problem,
                                          size_t index) {
  const Factor &factor = problem.sum->factors[index];
  Value widened, picked;
  APInt mask, bits;
  using matchers::m_Any;
  if (!factor.value.getType().isInteger(32) ||
      !matchPattern(
          factor.value,
          m_Op<arith::AndIOp>(
              m_Op<arith::ShRUIOp>(
                  m_Any(&widened),
                  m_Op<arith::MulIOp>(m_Any(&picked), m_ConstantInt(&bits))),
              m_ConstantInt(&mask))) ||
      (bits != 2 && bits != 4) || !mask.isMask(bits.getZExtValue()))
    return std::nullopt;
  const Operand *byte = findConvertedRead<arith::ExtUIOp>(factor, widened),
                *position =
                    findConvertedRead<arith::IndexCastOp>(factor, picked);
  if (!byte || !byte->getElementType().isInteger(CHAR_BIT) || !position ||
      position->buffer || !position->offset.is(0))
    return std::nullopt;
  // A field beyond its byte would take bits of the next byte in the word.
  Axes axes = position->getOrder();
  if (axes.size() != 1 || !position->strides[axes.front()].is(1) ||
      byte->dependsOn(axes.front()) ||
      !problem.extents[axes.front()].is(CHAR_BIT / bits.getSExtValue()))
    return std::nullopt;
  Operation *shifted =
      factor.value.getDefiningOp()->getOperand(0).getDefiningOp();
  return BitField{index, *byte, *position, shifted->getOperand(1),
                  mask.getSExtValue()};
}

static std::optional<BitField> findField(const Problem &problem) {
  if (!problem.sum || !problem.sum->update ||
      problem.sum->update->arithmetic.semiring != Semiring::PlusTimes)
    return std::nullopt;
  for (size_t index : {0, 1}) {
    const Factor &other = problem.sum->factors[1 - index];
    const Operand *read = findConvertedRead<arith::ExtSIOp>(other, other.value);
    if (read && read->getElementType().isInteger(CHAR_BIT) &&
        problem.sum->update->depth == 1)
      return matchField(problem, index);
  }
  return std::nullopt;
}

bool codegen::multipliesFields(const Problem &problem) {
  return findField(problem).has_value();
}

std::optional<Grouping> codegen::findFieldGrouping(const Problem &problem,
                                                   const Machine &machine) {
  std::optional<BitField> field = findField(problem);
  if (!field)
    return std::nullopt;
  // A field is the same number as a signed byte and as an unsigned one.
  Arithmetic ofUnsigned{Element::U8, Element::I8, Element::I32};
  const Update *update = machine.findUpdate(ofUnsigned),
               *ofSigned =
                   machine.findUpdate({Element::I8, Element::I8, Element::I32});
  if (!update->architecture && ofSigned->architecture)
    update = ofSigned;
  for (Axis axis : problem.getInnerAxes())
    if (field->byte.strides[axis].is(1) &&
        problem.extents[axis].getConstant().value_or(1) % update->depth == 0)
      return Grouping{update, /*swapsFactors=*/field->factor == 1, axis};
  return std::nullopt;
}

void codegen::groupFieldsIntoWords(Problem &problem, const Grouping &grouping,
                                   function_ref<bool(Value)> mayReadWords) {
  BitField field = *findField(problem);
  Factor &factor = problem.sum->factors[field.factor];
  Type word = factor.value.getType();
  ImplicitLocOpBuilder builder(factor.value.getLoc(),
                               factor.value.getDefiningOp());
  // The whole bytes are grouped. Meanwhile the position waits among the nest's
  // other reads, where it keeps its axis from being merged.
  factor = {arith::ExtUIOp::create(builder, word, field.byte.scalar),
            {field.byte}};
  problem.reads.push_back(field.position);
  groupIntoWords(problem, grouping, mayReadWords);
  factor.reads.push_back(problem.reads.pop_back_val());
  Value shifted = arith::ShRUIOp::create(builder, factor.value, field.shift);
  factor.value = arith::AndIOp::create(
      builder, shifted,
      arith::ConstantIntOp::create(builder, word, field.mask * kEachByte));
}

bool codegen::addsInHalves(const Sum &sum, int64_t lanes,
                           const Machine &machine) {
  if (!sum.subtotal ||
      sum.update !=
          findPortableUpdate({Element::U8, Element::I8, Element::I32}))
    return false;
  APInt mask;
  return machine.architecture == Architecture::X86_64 &&
         (lanes == 4 ? machine.has("ssse3")
                     : lanes == 8 && machine.has("avx2")) &&
         matchPattern(
             sum.factors[sum.swapsFactors].value,
             m_Op<arith::AndIOp>(matchers::m_Any(), m_ConstantInt(&mask))) &&
         (mask.getZExtValue() & 0xF0 * kEachByte) == 0;
}
