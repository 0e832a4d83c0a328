//===- Fourier.cpp - Discrete Fourier transforms --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A static length is split into small factors, each of which costs one matrix
// product. Any other length becomes a convolution whose length is a power of
// two. Both take O(n log n) steps. Throughout, the first axis of a tensor holds
// the real and the imaginary part.
//
//===----------------------------------------------------------------------===//

#include "Layers/Fourier.h"
#include "Layers/Indexing.h"
#include "Transforms/Preparation.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// The largest factor of a length that one product handles. Its matrix has
/// 64 KiB in `f32`, and so stays in the L2 cache of any CPU.
constexpr int64_t kMaxRadix = 64;

/// Marks a table as one to compute once, if it depends on no extent.
static Tensor keepTable(Tensor table) {
  Value value = table;
  if (cast<ShapedType>(value.getType()).hasStaticShape())
    askToPrepare(value.getDefiningOp());
  return table;
}

/// The powers of the first root of unity of some order, as `f64`. That root
/// turns clockwise, unless `isInverse`.
static Tensor getRoots(Tensor exponents, Extent order, bool isInverse) {
  TensorBuilder &b = exponents.getBuilder();
  Tensor turns = (exponents % order).to(b.getF64Type()) / order;
  Tensor angles = turns * ((isInverse ? 2 : -2) * llvm::numbers::pi);
  Tensor isReal =
      Tensor::iota(b, b.constant(2)).along(0, angles.getRank() + 1).equals(0.0);
  return angles.apply<math::SinOp>().unless(isReal,
                                            angles.apply<math::CosOp>());
}

static Tensor multiplyByI(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  Tensor signs = Tensor::iota(b, b.constant(2)).to(x.getElement()) * 2.0 - 1.0;
  return flip(x, 0) * signs.along(0, x.getRank());
}

static Tensor multiplyComplex(Tensor x, Tensor y) {
  return x * slice(y, 0, 0, 1) + multiplyByI(x) * slice(y, 0, 1, 1);
}

/// Splits a length into few factors of similar size. Gives nothing if a prime
/// factor is too large.
static std::optional<SmallVector<int64_t>> chooseRadices(int64_t length) {
  SmallVector<int64_t> radices;
  while (length > kMaxRadix) {
    double bits = std::log2(length),
           idealBits = bits / std::ceil(bits / std::log2(kMaxRadix));
    int64_t best = 0;
    for (int64_t radix = 2; radix <= kMaxRadix; ++radix)
      if (length % radix == 0 &&
          (!best || std::abs(std::log2(radix) - idealBits) <=
                        std::abs(std::log2(best) - idealBits)))
        best = radix;
    if (!best)
      return std::nullopt;
    radices.push_back(best);
    length /= best;
  }
  radices.push_back(length);
  return radices;
}

/// This is Cooley and Tukey's algorithm, in Stockham's order. Each stage takes
/// one factor from the length, and makes it the outermost axis of the columns.
static Tensor transformByProducts(Tensor x, ArrayRef<int64_t> radices,
                                  bool isInverse) {
  TensorBuilder &b = x.getBuilder();
  Type element = x.getElement();
  Shape shape = x.getShape();
  Extent length = shape[1], columns = shape[2], one = b.constant(1),
         two = b.constant(2);
  for (int64_t factor : radices) {
    Extent parts = x.getShape()[0], radix = b.constant(factor),
           rest = length / factor;
    Tensor digits = Tensor::iota(b, radix);
    Tensor roots = getRoots(digits.along(0, 2) * digits, radix, isInverse)
                       .reshape({two, radix, one, radix});
    Tensor isImaginary = Tensor::iota(b, parts).along(0, 2) > 0.0;
    Tensor matrix =
        keepTable(roots.unless(isImaginary, multiplyByI(roots)).to(element));
    x = x.like(b.einsum("dkcj,cjrn->drkn",
                        {matrix, x.reshape({parts, radix, rest, columns})}, 4));
    if (!rest.is(1)) {
      Tensor exponents = Tensor::iota(b, rest).along(0, 3) * digits.along(1, 3);
      x = multiplyComplex(
          x, keepTable(getRoots(exponents, length, isInverse).to(element)));
    }
    length = rest;
    columns = columns * factor;
  }
  return x.reshape({two, shape[1], shape[2]});
}

/// The same algorithm with factors of 2, as a loop. The length is 2 to the
/// power of `stages`, which is an index.
static Tensor transformByHalves(Tensor x, Value stages, bool isInverse) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  Tensor positions = Tensor::iota(b, shape[1]);
  Tensor roots = getRoots(positions, shape[1], isInverse).to(x.getElement());
  Value zero = b.getIndex(b.constant(0)), one = b.getIndex(b.constant(1));
  auto loop = scf::ForOp::create(b, zero, stages, one, Value(x));
  b.buildIn(loop.getBody(), b.constant(1), [&] {
    // Two transforms of 2 to the power of `done` elements are joined into one.
    Tensor done = positions.like(b.getScalar(loop.getInductionVar()));
    auto shiftLeft = [&](Tensor bits, Tensor count) {
      return bits.like(b.apply<arith::ShLIOp>(bits, count));
    };
    auto shiftRight = [&](Tensor bits, Tensor count) {
      return bits.like(b.apply<arith::ShRUIOp>(bits, count));
    };
    auto keepLow = [&](Tensor bits, Tensor count) {
      return bits - shiftLeft(shiftRight(bits, count), count);
    };
    Tensor next = done + 1.0,
           firsts = shiftLeft(shiftRight(positions, next), done) +
                    keepLow(positions, done),
           exponents = shiftLeft(keepLow(positions, next),
                                 done.like(b.getScalar(stages)) - next);
    Tensor carried = x.like(loop.getRegionIterArg(0)).reshape(shape);
    Tensor joined = gather(carried, firsts, 1) +
                    multiplyComplex(gather(carried, firsts + shape[1] / 2, 1),
                                    gather(roots, exponents, 1).along(0, 3));
    scf::YieldOp::create(b,
                         castTensor(b, b.getLoc(), joined, Value(x).getType()));
  });
  return x.like(b.add(loop, 3)).reshape(shape);
}

/// This is Bluestein's algorithm. Since 2jk = j² + k² - (k - j)², the transform
/// is a convolution with a chirp, between two products with its conjugate.
static Tensor transformByChirps(Tensor x, bool isInverse) {
  TensorBuilder &b = x.getBuilder();
  Type element = x.getElement();
  Extent length = x.getShape()[1], zero = b.constant(0), padded;
  Value stages;
  if (std::optional<int64_t> known = length.getConstant()) {
    padded = b.constant(static_cast<int64_t>(llvm::PowerOf2Ceil(*known * 2)));
  } else {
    Value last = arith::IndexCastOp::create(b, b.getI64Type(),
                                            b.getIndex(length * 2 - 1));
    stages = arith::IndexCastOp::create(
        b, b.getIndexType(),
        arith::SubIOp::create(b, arith::ConstantIntOp::create(b, 64, 64),
                              math::CountLeadingZerosOp::create(b, last)));
    padded = b.getScalar(
        arith::ShLIOp::create(b, b.getIndex(b.constant(1)), stages));
    b.require(gt(padded, length), "cannot transform ", length, " elements");
  }
  auto transform = [&](Tensor operand, bool isBack) {
    return stages ? transformByHalves(operand, stages, isBack)
                  : transformColumns(operand, isBack);
  };
  auto getChirp = [&](Tensor positions, bool isConjugate) {
    return keepTable(getRoots((positions * positions).along(0, 2), length * 2,
                              isInverse != isConjugate)
                         .to(element));
  };
  Tensor positions = Tensor::iota(b, padded),
         chirp = getChirp(Tensor::iota(b, length), /*isConjugate=*/false),
         filter = getChirp(positions.atMost(positions.like(padded) - positions),
                           /*isConjugate=*/true);
  x = x.getShape()[0].is(1) ? x * chirp : multiplyComplex(x, chirp);
  x = pad(x, {zero, zero, zero}, {zero, padded - length, zero}, x.like(0.0));
  x = multiplyComplex(transform(x, /*isBack=*/false),
                      keepTable(transform(filter, /*isBack=*/false) / padded));
  return multiplyComplex(slice(transform(x, /*isBack=*/true), 1, 0, length),
                         chirp);
}

Tensor importer::transformColumns(Tensor x, bool isInverse) {
  if (x.getBuilder().hasFailed())
    return x;
  if (std::optional<int64_t> length = x.getShape()[1].getConstant())
    if (auto radices = chooseRadices(*length))
      return transformByProducts(x, *radices, isInverse);
  // The three transforms of a convolution would lose digits, also in the parts
  // of a real signal's spectrum that must be 0.
  return transformByChirps(x.to(x.getBuilder().getF64Type()), isInverse)
      .to(x.getElement());
}
