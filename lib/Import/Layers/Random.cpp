//===- Random.cpp - Random numbers ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Random.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

RandomStream RandomState::getStream(TensorBuilder &b,
                                    std::optional<float> seed) {
  if (!argument) {
    unsigned position = function.getNumArguments();
    (void)function.insertArgument(position,
                                  RankedTensorType::get({2}, b.getI64Type()),
                                  nullptr, function.getLoc());
    argument = function.getArgument(position);
  }
  Tensor state(b, argument);
  auto getEntry = [&](int64_t index) {
    return slice(state, /*axis=*/0, index, /*size=*/1).reshape({});
  };
  int64_t label = seed ? llvm::bit_cast<uint32_t>(*seed) : ++numUnseeded;
  RandomStream stream{{state.like(b.constant(label)), getEntry(0)}};
  if (!seed)
    stream.keys.push_back(getEntry(1));
  for (Extent index : iterations)
    stream.keys.push_back(state.like(index));
  return stream;
}

/// The output at some position of the generator SplitMix64, from Steele, Lea
/// and Flood's "Fast splittable pseudorandom number generators". The shifts and
/// factors are those of Stafford's mixer 13.
static Value splitMix(ImplicitLocOpBuilder &b, Value seed, Value position) {
  auto constant = [&](uint64_t bits) -> Value {
    return arith::ConstantIntOp::create(b, static_cast<int64_t>(bits), 64);
  };
  auto multiply = [&](Value x, uint64_t factor) -> Value {
    return arith::MulIOp::create(b, x, constant(factor));
  };
  auto foldHighBits = [&](Value x, uint64_t shift) -> Value {
    return arith::XOrIOp::create(b, x,
                                 arith::ShRUIOp::create(b, x, constant(shift)));
  };
  Value steps = arith::AddIOp::create(b, position, constant(1));
  Value x = arith::AddIOp::create(b, seed, multiply(steps, 0x9e3779b97f4a7c15));
  x = multiply(foldHighBits(x, 30), 0xbf58476d1ce4e5b9);
  x = multiply(foldHighBits(x, 27), 0x94d049bb133111eb);
  return foldHighBits(x, 31);
}

Tensor importer::drawUniform(TensorBuilder &b, const RandomStream &stream,
                             ArrayRef<Extent> shape, Type element) {
  auto type = cast<FloatType>(getAccumulatorType(element));
  Type word = b.getI64Type();
  Value seed =
      b.generate({}, word, stream.keys, 0,
                 [](ImplicitLocOpBuilder &body, ValueRange, ValueRange keys) {
                   Value hash = arith::ConstantIntOp::create(body, 0, 64);
                   for (Value key : keys)
                     hash = splitMix(body, hash, key);
                   return hash;
                 });
  auto extents = llvm::map_to_vector(
      shape, [&](Extent extent) { return b.getIndex(extent); });
  auto draw = [&](ImplicitLocOpBuilder &body, ValueRange indices,
                  ValueRange given) -> Value {
    Value offset = arith::ConstantIndexOp::create(body, 0);
    for (auto [index, extent] : llvm::zip(indices, extents))
      offset = arith::AddIOp::create(
          body, arith::MulIOp::create(body, offset, extent), index);
    Value bits = splitMix(body, given.front(),
                          arith::IndexCastOp::create(body, word, offset));
    // Only as many bits are kept as convert exactly, so that none rounds to 1.
    int digits = static_cast<int>(type.getFPMantissaWidth());
    bits = arith::ShRUIOp::create(
        body, bits, arith::ConstantIntOp::create(body, 64 - digits, 64));
    if (type.isF32())
      bits = arith::TruncIOp::create(body, body.getI32Type(), bits);
    Value unit = arith::ConstantOp::create(
        body, body.getFloatAttr(type, std::ldexp(1.0, -digits)));
    return arith::MulFOp::create(
        body, arith::SIToFPOp::create(body, type, bits), unit);
  };
  return {b, b.generate(shape, type, seed, 0, draw)};
}

/// This is Box and Muller's transform of two uniform numbers.
Tensor importer::drawNormal(TensorBuilder &b, const RandomStream &stream,
                            ArrayRef<Extent> shape, Type element) {
  auto draw = [&](int64_t part) {
    RandomStream own = stream;
    own.keys.push_back(
        b.makeIntegers(b.constant(part), b.getI64Type(), /*isScalar=*/true));
    return drawUniform(b, own, shape, element);
  };
  Tensor share = draw(0), angle = draw(1) * (2 * llvm::numbers::pi);
  Tensor square = (share.like(1.0) - share).apply<math::LogOp>() * -2.0;
  return square.apply<math::SqrtOp>() * angle.apply<math::CosOp>();
}

Tensor importer::drawClasses(const RandomStream &stream, Tensor logits,
                             Extent count) {
  using Reduction = arith::AtomicRMWKind;
  TensorBuilder &b = logits.getBuilder();
  Extent rows = logits.getShape()[0], classes = logits.getShape()[1],
         one = b.constant(1);
  b.require(gt(classes, 0), "there is no class to draw");
  // A running sum in `f32` would lose the rare classes of a large vocabulary.
  logits = logits.to(b.getF64Type());
  Tensor weights =
      (logits - logits.reduce(Reduction::maximumf, 1, 2)).apply<math::ExpOp>();
  Tensor ends = cumulativeSum(weights, /*axis=*/1, /*isExclusive=*/false)
                    .reshape({rows, one, classes});
  Tensor points = drawUniform(b, stream, {rows, count, one}, b.getF64Type()) *
                  slice(ends, /*axis=*/2, classes - 1, /*size=*/1);
  // A point's class is the number of intervals that end at or before it.
  Tensor isPassed = ends.compare(arith::CmpFPredicate::OLE,
                                 arith::CmpIPredicate::sle, points);
  return isPassed.to(b.getI64Type())
      .reduce(Reduction::addi, 2, 3)
      .atMost(classes - 1)
      .reshape({rows, count});
}
