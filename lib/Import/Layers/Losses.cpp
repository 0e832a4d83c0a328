//===- Losses.cpp - Losses of classifiers ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Losses.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

WeightedLosses importer::negativeLogLikelihood(Tensor logarithms,
                                               Tensor targets,
                                               Tensor classWeights,
                                               std::optional<int64_t> ignored) {
  TensorBuilder &b = logarithms.getBuilder();
  Shape shape = logarithms.getShape(), samples = shape, column = shape;
  samples.erase(samples.begin() + 1);
  column[1] = b.constant(1);
  for (auto [wanted, given] : llvm::zip(samples, targets.getShape()))
    b.require(eq(wanted, given), "the targets must have shape ", samples,
              ", but have ", targets.getShape());
  Tensor isIgnored = Tensor::truth(b, b.constant(0));
  if (ignored) {
    isIgnored = targets.to(b.getI64Type()).equals(b.constant(*ignored));
    targets = targets.unless(isIgnored, 0);
  }
  Tensor picked =
      gather(logarithms.flatten(),
             getOffsetsAlongAxis(shape, targets.reshape(column), 1), 0)
          .reshape(samples);
  Tensor weights = classWeights ? gather(classWeights.reshape(shape[1]),
                                         resolveIndices(targets, shape[1]), 0)
                                : picked.like(1).broadcast(samples);
  return {(picked.apply<arith::NegFOp>() * weights).unless(isIgnored, 0),
          weights.unless(isIgnored, 0)};
}
