//===- LabelOrder.cpp - Layouts of intermediates --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/LabelOrder.h"

using namespace mlir;
using namespace mlir::ein;

SmallVector<Labels> ein::orderStepLabels(const Network &network,
                                         const ContractionPath &path) {
  SmallVector<Labels> results = getStepLabels(network.equation, path);
  results.back() = network.equation.output;
  return results;
}
