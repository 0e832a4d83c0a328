//===- RoundedRows.cpp - Products of bytes in blocks ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/RoundedRows.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

constexpr int64_t kWordBytes = 4, kLargestByte = 127;
/// No more bits of a weight meet a byte at once, so that x86 can add their
/// products in 16 bits. A weight of 8 bits is two such digits.
constexpr int64_t kMaxFieldBits = 4;

namespace {
/// An operand of a loop nest, with a letter for the loop of each axis.
struct NestOperand {
  Tensor tensor;
  StringRef loops;
};

/// Builds the scalar ops of a loop nest.
struct ScalarBuilder : ImplicitLocOpBuilder {
  ScalarBuilder(Location loc, OpBuilder &builder, StringRef loops)
      : ImplicitLocOpBuilder(loc, builder), loops(loops) {}

  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(*this, arguments...);
  }
  Value integer(int64_t value) {
    return make<arith::ConstantIntOp>(getI32Type(), value);
  }
  Value real(float value) {
    return make<arith::ConstantOp>(TypedAttr(getF32FloatAttr(value)));
  }
  Value position(char loop) {
    return make<arith::IndexCastOp>(getI32Type(),
                                    make<linalg::IndexOp>(loops.find(loop)));
  }
  /// Integers narrower than `i32` count as unsigned.
  Value toFloat(Value scalar) {
    return convertScalarToDtype(*this, getLoc(), scalar, getF32Type(),
                                !scalar.getType().isInteger(32));
  }

  StringRef loops;
};
} // namespace

/// Updates each element of `result` by `body`, which gets the elements of the
/// inputs and then its own. Loops that the result lacks are reductions.
static Tensor buildNest(StringRef loops, ArrayRef<NestOperand> inputs,
                        NestOperand result,
                        function_ref<Value(ScalarBuilder &, ValueRange)> body) {
  TensorBuilder &b = result.tensor.getBuilder();
  if (b.hasFailed())
    return result.tensor;
  auto getMap = [&](NestOperand operand) {
    return AffineMap::getMultiDimMapWithTargets(
        loops.size(),
        llvm::map_to_vector(
            operand.loops,
            [&](char loop) { return static_cast<unsigned>(loops.find(loop)); }),
        b.getContext());
  };
  auto maps = llvm::map_to_vector(inputs, getMap);
  maps.push_back(getMap(result));
  Value start = result.tensor;
  auto op = linalg::GenericOp::create(
      b, start.getType(),
      llvm::map_to_vector(
          inputs, [](NestOperand input) { return Value(input.tensor); }),
      start, maps,
      llvm::map_to_vector(loops,
                          [&](char loop) {
                            return result.loops.contains(loop)
                                       ? utils::IteratorType::parallel
                                       : utils::IteratorType::reduction;
                          }),
      [&](OpBuilder &inner, Location loc, ValueRange elements) {
        ScalarBuilder scalars(loc, inner, loops);
        linalg::YieldOp::create(scalars, body(scalars, elements));
      });
  return result.tensor.like(b.add(op, result.tensor.getRank()));
}

static Tensor makeZeros(TensorBuilder &b, const Shape &shape, Type element) {
  return {b, b.makeFilled(
                 shape, arith::ConstantOp::create(b, b.getZeroAttr(element)))};
}

// The loops below are `m` over the rows, `n` over the columns, `b` over the
// blocks, `w` over the words of a block, `j` over the bytes of a word, and `f`
// over the fields of a byte. `k` runs over a whole block.

/// The bits of the largest magnitude in each block. As integers they have the
/// same order, and those of a NaN are the largest.
static Tensor findLargest(Tensor blocks) {
  TensorBuilder &b = blocks.getBuilder();
  Shape shape = blocks.getShape();
  return buildNest(
      "mbk", {{blocks, "mbk"}},
      {makeZeros(b, {shape[0], shape[1]}, b.getI32Type()), "mb"},
      [](ScalarBuilder &s, ValueRange x) {
        Value bits = s.make<arith::BitcastOp>(s.getI32Type(), x[0]);
        return s.make<arith::MaxSIOp>(
            x[1], s.make<arith::AndIOp>(bits, s.integer(INT32_MAX)));
      });
}

/// Rounds rows to bytes, in the order "mbwfj": the four that meet the same
/// field of a word's bytes lie together.
static Tensor roundToBytes(Tensor blocks, Tensor largest, int64_t perByte) {
  // Adding this rounds to the nearest even integer, and leaves it in the low
  // bits. Unlike a conversion, that is defined for what a block of zeros or
  // with a NaN gives. Such a block's scale decides its product.
  constexpr float kRounder = 0x1.8p23F;
  TensorBuilder &b = blocks.getBuilder();
  Shape shape = blocks.getShape();
  shape.back() = shape.back() / (kWordBytes * perByte);
  shape.append({b.constant(kWordBytes), b.constant(perByte)});
  blocks = blocks.reshape(shape);
  std::swap(shape[3], shape[4]);
  return buildNest("mbwfj", {{blocks, "mbwjf"}, {largest, "mb"}},
                   {blocks.like(b.makeEmpty(shape, b.getI8Type())), "mbwfj"},
                   [&](ScalarBuilder &s, ValueRange x) {
                     Value factor = s.make<arith::DivFOp>(
                         s.real(kLargestByte),
                         s.make<arith::BitcastOp>(s.getF32Type(), x[1]));
                     Value rounded = s.make<arith::AddFOp>(
                         s.make<arith::MulFOp>(x[0], factor), s.real(kRounder));
                     return s.make<arith::TruncIOp>(
                         s.getI8Type(),
                         s.make<arith::BitcastOp>(s.getI32Type(), rounded));
                   });
}

Tensor importer::multiplyRoundedRows(Tensor rows, const StoredBlocks &weights) {
  TensorBuilder &b = rows.getBuilder();
  Type word = b.getI32Type(), real = b.getF32Type();
  Shape result = rows.getShape();
  Extent count = b.getPool().product(ArrayRef(result).drop_back()),
         columns = result.back() = weights.scales.getShape().front(),
         numBlocks = weights.scales.getShape().back(),
         words = b.constant(weights.blockSize * weights.bits / CHAR_BIT /
                            kWordBytes);
  Tensor blocks =
             rows.reshape({count, numBlocks, b.constant(weights.blockSize)}),
         largest = findLargest(blocks),
         bytes = roundToBytes(blocks, largest, CHAR_BIT / weights.bits);
  Tensor scales = buildNest(
      "mb", {{largest, "mb"}},
      {rows.like(b.makeEmpty({count, numBlocks}, real)), "mb"},
      [&](ScalarBuilder &s, ValueRange x) {
        return s.make<arith::DivFOp>(s.make<arith::BitcastOp>(real, x[0]),
                                     s.real(kLargestByte));
      });
  // A block's zero point multiplies the sum of its bytes.
  Tensor sums = buildNest("mbwfj", {{bytes, "mbwfj"}},
                          {makeZeros(b, {count, numBlocks}, word), "mb"},
                          [&](ScalarBuilder &s, ValueRange x) {
                            return s.make<arith::AddIOp>(
                                x[1], s.make<arith::ExtSIOp>(word, x[0]));
                          })
                    .to(real);

  // A zero point that all weights share is applied once for all columns.
  bool sharesZero = weights.zeros.getRank() == 0;
  if (sharesZero)
    sums = sums * weights.zeros.to(real);

  // The two digits of a weight meet the same byte, and are summed apart.
  bool hasDigits = weights.bits > kMaxFieldBits;
  int64_t fieldBits = std::min(weights.bits, kMaxFieldBits);
  Shape perBlock{count, columns, numBlocks};
  if (hasDigits) {
    perBlock.push_back(b.constant(CHAR_BIT / fieldBits));
    bytes = bytes.reshape({count, numBlocks, words, b.constant(kWordBytes)});
    sums = sums / 2;
  }
  StringRef outerLoops = hasDigits ? "mnbf" : "mnb";
  Tensor stored = weights.bytes.reshape(
      {columns, numBlocks, words, b.constant(kWordBytes)});
  Tensor subtotals = buildNest(
      "mnbwfj", {{bytes, hasDigits ? "mbwj" : "mbwfj"}, {stored, "nbwj"}},
      {makeZeros(b, perBlock, word), outerLoops},
      [&](ScalarBuilder &s, ValueRange x) {
        Value shift =
            s.make<arith::MulIOp>(s.position('f'), s.integer(fieldBits));
        Value shifted =
            s.make<arith::ShRUIOp>(s.make<arith::ExtUIOp>(word, x[1]), shift);
        Value field =
            s.make<arith::AndIOp>(shifted, s.integer((1 << fieldBits) - 1));
        return s.make<arith::AddIOp>(
            x[2],
            s.make<arith::MulIOp>(s.make<arith::ExtSIOp>(word, x[0]), field));
      });

  auto addBlock = [&](ScalarBuilder &s, ValueRange x) {
    Value subtotal = x[0];
    if (hasDigits)
      subtotal = s.make<arith::ShLIOp>(
          subtotal,
          s.make<arith::MulIOp>(s.position('f'), s.integer(fieldBits)));
    Value offset =
        sharesZero ? x[1] : s.make<arith::MulFOp>(x[1], s.toFloat(x[2]));
    Value centered = s.make<arith::SubFOp>(s.toFloat(subtotal), offset);
    Value scale = s.make<arith::MulFOp>(x[3], s.toFloat(x[4]));
    return s.make<arith::AddFOp>(x[5], s.make<arith::MulFOp>(centered, scale));
  };
  return buildNest(outerLoops,
                   {{subtotals, outerLoops},
                    {sums, "mb"},
                    {weights.zeros, sharesZero ? "" : "nb"},
                    {scales, "mb"},
                    {weights.scales, "nb"}},
                   {makeZeros(b, {count, columns}, real), "mn"}, addBlock)
      .reshape(result);
}
