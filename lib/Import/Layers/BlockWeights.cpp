//===- BlockWeights.cpp - Narrow integers with scales ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/BlockWeights.h"
#include "Layers/Indexing.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

constexpr int64_t kByteBits = 8, kWordBits = 32;

/// Lists stored bytes as little-endian words, if they are a resource. A word
/// fills a lane of a vector of floats, and so is loaded without a shuffle.
static Tensor viewAsWords(Tensor bytes) {
  DenseResourceElementsAttr resource;
  if (!matchPattern(Value(bytes), m_Constant(&resource)))
    return {};
  TensorBuilder &b = bytes.getBuilder();
  auto type = RankedTensorType::get(
      resource.getNumElements() / (kWordBits / kByteBits), b.getI32Type());
  return {b, b.makeConstant(DenseResourceElementsAttr::get(
                 type, resource.getRawHandle()))};
}

Tensor importer::unpackIntegers(Tensor bytes, int64_t bits, bool isUnsigned,
                                const Shape &shape) {
  TensorBuilder &b = bytes.getBuilder();
  // Loops over a word's integers can only be part of loops over the rows if no
  // word holds the end of one row and the start of the next.
  bool rowsAreWords =
      !shape.empty() && shape.back().estimate() % (kWordBits / bits) == 0;
  Tensor units = rowsAreWords ? viewAsWords(bytes) : Tensor();
  if (!units)
    units = bytes.flatten();
  Type word = b.getI32Type();
  Extent perUnit =
      b.constant(units.getElement().getIntOrFloatBitWidth() / bits);

  auto extract = [&](ImplicitLocOpBuilder &inner, ValueRange indices,
                     ValueRange elements) -> Value {
    auto constant = [&](int64_t value) -> Value {
      return arith::ConstantIntOp::create(inner, word, value);
    };
    Value unit = elements.front();
    if (unit.getType() != word)
      unit = arith::ExtUIOp::create(inner, word, unit);
    Value lowest = arith::MulIOp::create(
        inner, arith::IndexCastOp::create(inner, word, indices.back()),
        constant(bits));
    if (isUnsigned)
      return arith::AndIOp::create(inner,
                                   arith::ShRUIOp::create(inner, unit, lowest),
                                   constant((1 << bits) - 1));
    Value others = constant(kWordBits - bits),
          above = arith::SubIOp::create(inner, others, lowest);
    return arith::ShRSIOp::create(
        inner, arith::ShLIOp::create(inner, unit, above), others);
  };
  Tensor all = units.like(b.generate({units.getShape().front(), perUnit}, word,
                                     Value(units), 0, extract));
  Extent count = b.getPool().product(shape);
  // The last byte may be only partly used.
  if (b.getPool().product(all.getShape()) != count)
    all = slice(all.flatten(), 0, 0, count);
  return all.reshape(shape);
}

Tensor PackedIntegers::lookUp(ArrayRef<Tensor> position) const {
  TensorBuilder &b = bytes.getBuilder();
  Type word = b.getI32Type();
  Tensor firstBits = getRowMajorOffsets(shape, position) * b.constant(bits);
  auto shiftRight = [](Tensor x, auto count) {
    return x.combine<arith::ShRUIOp, arith::ShRUIOp>(count);
  };
  auto keepBits = [](Tensor x, int64_t mask) {
    return x.combine<arith::AndIOp, arith::AndIOp>(static_cast<double>(mask));
  };
  Tensor found = gather(bytes.flatten(),
                        shiftRight(firstBits, llvm::Log2_64(kByteBits)), 0);
  Tensor integers = keepBits(
      shiftRight(found.to(word), keepBits(firstBits, kByteBits - 1).to(word)),
      (1 << bits) - 1);
  // The highest bit of a signed integer counts negatively.
  return isUnsigned ? integers
                    : integers - keepBits(integers, 1 << (bits - 1)) * 2;
}

Tensor BlockWeights::dequantize(Type element) const {
  TensorBuilder &b = integers.getBuilder();
  Shape whole = integers.getShape(), split = whole;
  split[axis] = whole[axis] / blockSize;
  split.insert(split.begin() + axis + 1, b.constant(blockSize));
  Type wide = getAccumulatorType(scales.getElement());
  // Elements are converted after they are broadcast, so that all of the
  // arithmetic fuses into one op.
  auto toFloat = [&](Tensor tensor) {
    // Unpacked integers are never negative if they are unsigned, and AVX2
    // converts only signed words.
    return tensor.like(b.convert(
        tensor, wide, isUnsigned && !tensor.getElement().isInteger(32)));
  };
  auto spread = [&](Tensor perBlock) {
    if (Shape shape = perBlock.getShape(); !shape.empty()) {
      shape.insert(shape.begin() + axis + 1, b.constant(1));
      perBlock = perBlock.reshape(shape);
    }
    return toFloat(perBlock.broadcast(split));
  };
  Tensor centered = toFloat(integers.reshape(split));
  if (zeros)
    centered = centered - spread(zeros);
  return (centered * spread(scales)).to(element).reshape(whole);
}
