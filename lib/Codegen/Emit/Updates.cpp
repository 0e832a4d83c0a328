//===- Updates.cpp - The code of each update instruction ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row of the table in `Machine/Update.cpp` has a function here, which
// `emitReal` finds by the row's name.
//
//===----------------------------------------------------------------------===//

#include "Emit/Updates.h"
#include "Emit/Shuffles.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// The vectors of one update, which all have the accumulator's type. The
/// factors are in the order of the instruction.
struct UpdateOperands {
  const Update &update;
  Value lhs, rhs, total;

  int64_t getWidth() const {
    return cast<VectorType>(total.getType()).getNumElements();
  }
  int64_t getBits() const {
    return getWidth() * CHAR_BIT * getInfo(update.arithmetic.total).bytes;
  }
};
} // namespace

/// Views the vector of one factor as integers of another width.
static Value recast(KernelBuilder &builder, const UpdateOperands &operands,
                    Value factor, unsigned bits) {
  return LLVM::BitcastOp::create(
      builder,
      VectorType::get(operands.getBits() / bits, builder.getIntegerType(bits)),
      factor);
}

static Value emitFma(KernelBuilder &builder, const UpdateOperands &operands) {
  return vector::FMAOp::create(builder, operands.lhs, operands.rhs,
                               operands.total);
}

static Value emitMulAdd(KernelBuilder &builder,
                        const UpdateOperands &operands) {
  return arith::AddIOp::create(
      builder, operands.total,
      arith::MulIOp::create(builder, operands.lhs, operands.rhs));
}

static Value emitAndOr(KernelBuilder &builder, const UpdateOperands &operands) {
  return arith::OrIOp::create(
      builder, operands.total,
      arith::AndIOp::create(builder, operands.lhs, operands.rhs));
}

/// Adds the factors, and keeps the larger or the smaller of that and the total.
template <typename IntegerOp>
static Value emitIntegerChoice(KernelBuilder &builder,
                               const UpdateOperands &operands) {
  return IntegerOp::create(
      builder, operands.total,
      arith::AddIOp::create(builder, operands.lhs, operands.rhs));
}

/// Does the same for signed integers or floats, of which a NaN wins.
template <typename IntegerOp, typename FloatOp, arith::CmpFPredicate Wins>
static Value emitChoice(KernelBuilder &builder,
                        const UpdateOperands &operands) {
  auto type = cast<VectorType>(operands.total.getType());
  if (!isa<FloatType>(type.getElementType()))
    return emitIntegerChoice<IntegerOp>(builder, operands);
  Value term = arith::AddFOp::create(builder, operands.lhs, operands.rhs);
  if (builder.getMachine().architecture != Architecture::X86_64)
    return FloatOp::create(builder, operands.total, term);

  // On x86, `arith.maximumf` takes several blends. A comparison with a select
  // is one `maxps`, which keeps a NaN in the total but ignores one in the term.
  // Setting all bits of such a lane makes it a NaN.
  Value chosen = arith::SelectOp::create(
      builder, arith::CmpFOp::create(builder, Wins, term, operands.total), term,
      operands.total);
  VectorType bits =
      type.clone(builder.getIntegerType(type.getElementTypeBitWidth()));
  Value isNaN = arith::ExtSIOp::create(
      builder, bits,
      arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, term, term));
  return arith::BitcastOp::create(
      builder, type,
      arith::OrIOp::create(
          builder, arith::BitcastOp::create(builder, bits, chosen), isNaN));
}

/// Multiplies two vectors of 16-bit numbers, and adds each two adjacent
/// products to a lane of the total. LLVM makes one `pmaddwd` and one addition
/// of this.
static Value addPairProducts(KernelBuilder &builder, Value lhs, Value rhs,
                             Value total) {
  int64_t width = cast<VectorType>(total.getType()).getNumElements();
  auto wide = VectorType::get(2 * width, builder.getI32Type());
  lhs = arith::ExtSIOp::create(builder, wide, lhs);
  rhs = arith::ExtSIOp::create(builder, wide, rhs);
  Value products = arith::MulIOp::create(builder, lhs, rhs);
  Value even = shuffle(builder, products, products, width,
                       [](int64_t lane) { return 2 * lane; });
  Value odd = shuffle(builder, products, products, width,
                      [](int64_t lane) { return 2 * lane + 1; });
  return arith::AddIOp::create(builder, total,
                               arith::AddIOp::create(builder, even, odd));
}

/// Multiplies the low bytes of each 16 bits, and then the high ones, as 16-bit
/// numbers.
static Value emitPortableByteDot(KernelBuilder &builder,
                                 const UpdateOperands &operands) {
  Value total = operands.total,
        eight = splat(builder, builder.getI16IntegerAttr(CHAR_BIT),
                      2 * operands.getWidth());
  for (bool takesLow : {true, false}) {
    auto widen = [&](Value factor, Element byte) -> Value {
      Value halves = recast(builder, operands, factor, 16);
      if (takesLow)
        halves = arith::ShLIOp::create(builder, halves, eight);
      if (byte == Element::I8)
        return arith::ShRSIOp::create(builder, halves, eight);
      return arith::ShRUIOp::create(builder, halves, eight);
    };
    Value lhs = widen(operands.lhs, operands.update.arithmetic.lhs),
          rhs = widen(operands.rhs, operands.update.arithmetic.rhs);
    total = addPairProducts(builder, lhs, rhs, total);
  }
  return total;
}

static Value emitPairDot(KernelBuilder &builder,
                         const UpdateOperands &operands) {
  return addPairProducts(builder, recast(builder, operands, operands.lhs, 16),
                         recast(builder, operands, operands.rhs, 16),
                         operands.total);
}

/// Calls LLVM's intrinsic for a dot product of bytes. It has the instruction's
/// name, and on x86 also the bits of the vector.
static Value emitByteDot(KernelBuilder &builder,
                         const UpdateOperands &operands) {
  const Update &update = operands.update;
  std::string name = update.architecture == Architecture::X86_64
                         ? ("llvm.x86.avx512." + Twine(update.name) + "." +
                            Twine(operands.getBits()))
                               .str()
                         : ("llvm.aarch64.neon." + Twine(update.name)).str();
  return LLVM::CallIntrinsicOp::create(
             builder, operands.total.getType(), builder.getStringAttr(name),
             ValueRange{operands.total,
                        recast(builder, operands, operands.lhs, CHAR_BIT),
                        recast(builder, operands, operands.rhs, CHAR_BIT)})
      .getResult(0);
}

/// Multiplies the low halves of the words, and then the high ones. A `bf16` is
/// the upper half of the `f32` with the same value.
static Value emitPortableFloatDot(KernelBuilder &builder,
                                  const UpdateOperands &operands) {
  auto constant = [&](int32_t number) {
    return splat(builder, builder.getI32IntegerAttr(number),
                 operands.getWidth());
  };
  constexpr int32_t kHalfBits = 16, kHighHalf = -(1 << kHalfBits);
  Value total = operands.total;
  for (bool takesLow : {true, false}) {
    auto widen = [&](Value factor) -> Value {
      Value bits = recast(builder, operands, factor, 2 * kHalfBits);
      if (takesLow)
        bits = arith::ShLIOp::create(builder, bits, constant(kHalfBits));
      else
        bits = arith::AndIOp::create(builder, bits, constant(kHighHalf));
      return arith::BitcastOp::create(builder, total.getType(), bits);
    };
    Value lhs = widen(operands.lhs), rhs = widen(operands.rhs);
    total = vector::FMAOp::create(builder, lhs, rhs, total);
  }
  return total;
}

/// Calls LLVM's intrinsic for a dot product of `bf16`.
static Value emitFloatDot(KernelBuilder &builder,
                          const UpdateOperands &operands) {
  std::string name =
      operands.update.architecture == Architecture::X86_64
          ? "llvm.x86.avx512bf16.dpbf16ps." + std::to_string(operands.getBits())
          : "llvm.aarch64.neon.bfdot";
  auto halves = VectorType::get(2 * operands.getWidth(), builder.getBF16Type());
  return LLVM::CallIntrinsicOp::create(
             builder, operands.total.getType(), builder.getStringAttr(name),
             ValueRange{operands.total,
                        LLVM::BitcastOp::create(builder, halves, operands.lhs),
                        LLVM::BitcastOp::create(builder, halves, operands.rhs)})
      .getResult(0);
}

static Value emitReal(KernelBuilder &builder, const UpdateOperands &operands) {
  // A CPU's own instructions take one register, of at least this many bits. A
  // plan may ask for other vectors, which then get the portable update.
  constexpr int64_t kLeastBits = 128;
  const auto &[update, lhs, rhs, total] = operands;
  if (update.architecture &&
      (operands.getBits() < kLeastBits ||
       operands.getBits() > CHAR_BIT * builder.getMachine().registers.bytes))
    return emitReal(builder,
                    {*findPortableUpdate(update.arithmetic), lhs, rhs, total});

  using Emitter = Value (*)(KernelBuilder &, const UpdateOperands &);
  Emitter emit =
      llvm::StringSwitch<Emitter>(update.name)
          .Case("fma", emitFma)
          .Case("mul_add", emitMulAdd)
          .Case("and_or", emitAndOr)
          .Case("max_add", emitChoice<arith::MaxSIOp, arith::MaximumFOp,
                                      arith::CmpFPredicate::OGT>)
          .Case("min_add", emitChoice<arith::MinSIOp, arith::MinimumFOp,
                                      arith::CmpFPredicate::OLT>)
          .Case("umax_add", emitIntegerChoice<arith::MaxUIOp>)
          .Case("umin_add", emitIntegerChoice<arith::MinUIOp>)
          .Cases({"dot_u8_i8", "dot_i8_i8", "dot_u8_u8"}, emitPortableByteDot)
          .Case("dot_i16_i16", emitPairDot)
          .Cases({"vpdpbusd", "usdot", "sdot", "udot"}, emitByteDot)
          .Case("dot_bf16", emitPortableFloatDot)
          .Cases({"vdpbf16ps", "bfdot"}, emitFloatDot)
          .Default(nullptr);
  if (!emit)
    llvm::reportFatalInternalError("no function emits the update " +
                                   Twine(update.name));
  return emit(builder, operands);
}

Parts codegen::emitUpdate(KernelBuilder &builder, const Sum &sum,
                          const Parts &first, const Parts &second,
                          const Parts &total) {
  const Parts &lhs = sum.swapsFactors ? second : first,
              &rhs = sum.swapsFactors ? first : second;
  auto update = [&](Value left, Value right, Value accumulator) {
    return emitReal(builder, {*sum.update, left, right, accumulator});
  };
  if (total.size() == 1)
    return {update(lhs[0], rhs[0], total[0])};
  Value negated = arith::NegFOp::create(builder, lhs[1]);
  return {update(negated, rhs[1], update(lhs[0], rhs[0], total[0])),
          update(lhs[1], rhs[0], update(lhs[0], rhs[1], total[1]))};
}
