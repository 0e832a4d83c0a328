//===- ContractionPath.h - The order of pairwise contractions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_CONTRACTIONPATH_H
#define EINC_SUPPORT_CONTRACTIONPATH_H

#include "Support/Equation.h"

#include <unordered_map>

namespace mlir::ein {

/// Pairs of tensors to contract. The operands are numbered first, and the
/// result of each step takes the next number.
using ContractionPath = std::vector<std::pair<unsigned, unsigned>>;

/// Reads the format of `numpy.einsum_path`. A step of more than two operands
/// contracts them from left to right.
Result<ContractionPath> convertNumPyPath(ArrayRef<std::vector<int64_t>> steps,
                                         size_t numOperands);
/// Writes that format, in which each step names positions in a shrinking list.
std::vector<std::vector<int64_t>> toNumPyPath(const ContractionPath &path);

/// An einsum with an extent for each label.
struct Network {
  Equation equation;
  std::unordered_map<Label, double> extents;
};

struct PathCost {
  double multiplyAdds = 0;
  /// Elements that the steps read and write.
  double traffic = 0;
};

/// The labels of each step's result, in no particular order.
std::vector<Labels> getStepLabels(const Equation &equation,
                                  const ContractionPath &path);

PathCost getPathCost(const Network &network, const ContractionPath &path);

/// Finds an order that is cheap in arithmetic and in memory traffic: the best
/// one for a few operands, and a good one in bounded time for many. It keeps
/// intermediates within `maxElements` if it finds a way.
ContractionPath findContractionPath(const Network &network, double maxElements);

} // namespace mlir::ein

#endif // EINC_SUPPORT_CONTRACTIONPATH_H
