//===- Activations.cpp - Functions of each element ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Activations.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein::importer;

Tensor ein::importer::leakyRelu(Tensor x, Tensor slope) {
  return x.unless(x < 0, x * slope);
}

Tensor ein::importer::elu(Tensor x, double alpha) {
  return x.unless(x < 0, (x.apply<math::ExpOp>() - 1) * alpha);
}

Tensor ein::importer::gelu(Tensor x, bool usesTanh) {
  // The coefficient of the cube in the approximation.
  constexpr double kCubic = 0.044715;
  Tensor curve =
      usesTanh ? ((x + x * x * x * kCubic) * std::sqrt(2 / llvm::numbers::pi))
                     .apply<math::TanhOp>()
               : (x * llvm::numbers::inv_sqrt2).apply<math::ErfOp>();
  return x * 0.5 * (curve + 1);
}

Tensor ein::importer::hardSigmoid(Tensor x, double slope, double middle) {
  return (x * slope + middle).atLeast(0).atMost(1);
}

Tensor ein::importer::sigmoid(Tensor x) {
  return x.like(1) / (x.apply<arith::NegFOp>().apply<math::ExpOp>() + 1);
}

Tensor ein::importer::softplus(Tensor x) {
  Tensor decay =
      x.apply<math::AbsFOp>().apply<arith::NegFOp>().apply<math::ExpOp>();
  return x.atLeast(0) + decay.apply<math::Log1pOp>();
}

Tensor ein::importer::sign(Tensor x) {
  return x.unless(x > 0, 1).unless(x < 0, -1);
}
