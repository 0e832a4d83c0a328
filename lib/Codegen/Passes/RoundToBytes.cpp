//===- RoundToBytes.cpp - Short code for rounding to bytes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/RoundToBytes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// If an op of this kind combines a vector with a constant integer that a byte
/// can hold to give `x`, sets `x` to that vector and returns the integer.
template <typename Op>
static std::optional<int32_t> peelByte(Value &x) {
  auto op = x.getDefiningOp<Op>();
  APFloat number(0.0f);
  if (!op || !matchPattern(op.getRhs(), m_ConstantFloat(&number)) ||
      !number.isInteger() || number.convertToFloat() < INT8_MIN ||
      number.convertToFloat() > UINT8_MAX)
    return std::nullopt;
  x = op.getLhs();
  return static_cast<int32_t>(number.convertToFloat());
}

static void shorten(arith::TruncIOp op) {
  auto conversion = op.getIn().getDefiningOp<arith::FPToSIOp>();
  auto bytes = dyn_cast<VectorType>(op.getType());
  if (!conversion || !bytes || !bytes.getElementType().isInteger(8) ||
      !getElementTypeOrSelf(conversion.getType()).isInteger(32) ||
      !getElementTypeOrSelf(conversion.getIn()).isF32())
    return;
  Value x = conversion.getIn();
  std::optional<int32_t> most = peelByte<arith::MinNumFOp>(x),
                         least = peelByte<arith::MaxNumFOp>(x);
  int32_t zero = peelByte<arith::AddFOp>(x).value_or(0);
  auto rounding = x.getDefiningOp<math::RoundEvenOp>();
  bool isUnsigned = least == 0;
  if (!rounding || least != (isUnsigned ? 0 : INT8_MIN) ||
      most != (isUnsigned ? UINT8_MAX : INT8_MAX))
    return;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto constant = [&](auto number, Type element) -> Value {
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(bytes.clone(element), number));
  };
  auto getFloats = [&](int32_t number) {
    return constant(static_cast<float>(number), builder.getF32Type());
  };
  auto getIntegers = [&](int32_t number) {
    return constant(number, builder.getI32Type());
  };
  // The bounds are integers, so they may be applied before the rounding.
  x = arith::MaxNumFOp::create(builder, rounding.getOperand(),
                               getFloats(*least - zero));
  x = arith::MinNumFOp::create(builder, x, getFloats(*most - zero));
  x = LLVM::CallIntrinsicOp::create(builder, conversion.getType(),
                                    builder.getStringAttr("llvm.lrint"), x)
          .getResult(0);
  if (zero != 0)
    x = arith::AddIOp::create(builder, x, getIntegers(zero));

  // A user that turns the bytes back into floats can take the wide integers.
  for (Operation *user : llvm::make_early_inc_range(op->getUsers())) {
    if (isUnsigned ? isa<arith::UIToFPOp>(user) : isa<arith::SIToFPOp>(user)) {
      user->replaceAllUsesWith(
          arith::SIToFPOp::create(builder, user->getResult(0).getType(), x));
      user->erase();
    }
  }
  // These bounds change no number. They let LLVM narrow by saturating, which on
  // x86 takes fewer instructions than truncating.
  x = arith::MaxSIOp::create(builder, x, getIntegers(*least));
  op.getInMutable().assign(
      arith::MinSIOp::create(builder, x, getIntegers(*most)));
}

void ein::codegen::shortenRoundingToBytes(Operation *root) {
  SmallVector<arith::TruncIOp> ops;
  root->walk([&](arith::TruncIOp op) { ops.push_back(op); });
  llvm::for_each(ops, shorten);
}
