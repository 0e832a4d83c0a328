//===- Losses.cpp - Converters of losses ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Losses.h"
#include "Layers/Normalization.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

template <bool TakesScores>
static Outputs convertLoss(TensorBuilder &, const Node &node) {
  StringRef reduction = node.getChoice("reduction", {"mean", "sum", "none"});
  int64_t rank = node[0].getRank();
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank) ||
      !node.hasRank(1, rank - 1, rank - 1))
    return {};
  Tensor x = TakesScores ? logSoftmax(node[0].widen(), 1, 2) : node[0].widen();
  auto [losses, weights] = negativeLogLikelihood(
      x, node[1], node[2] ? node[2].widen() : Tensor(),
      node.has("ignore_index") ? std::optional(node.getInt("ignore_index"))
                               : std::nullopt);
  auto sum = [&](Tensor terms) {
    return terms.reduce(arith::AtomicRMWKind::addf, 0, rank - 1).reshape({});
  };
  Tensor y = reduction == "none"  ? losses
             : reduction == "sum" ? sum(losses)
                                  : sum(losses) / sum(weights);
  Outputs outputs{y.to(node[0].getElement())};
  if (TakesScores)
    outputs.push_back(x.to(node[0].getElement()));
  return outputs;
}

void importer::addLossConverters(Converters &table) {
  table["NegativeLogLikelihoodLoss"] = {2, convertLoss</*TakesScores=*/false>};
  table["SoftmaxCrossEntropyLoss"] = {2, convertLoss</*TakesScores=*/true>};
}
