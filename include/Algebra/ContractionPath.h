//===- ContractionPath.h - The order of pairwise contractions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_CONTRACTIONPATH_H
#define EINC_ALGEBRA_CONTRACTIONPATH_H

#include "Algebra/Equation.h"

#include <cmath>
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

/// An einsum with an extent of at least 1 for each label.
struct Network {
  Equation equation;
  std::unordered_map<Label, double> extents;
  /// The labels whose extents are only estimates.
  Labels dynamic = {};
};

/// A label that is cut into slices of `size` indices. The last may be shorter.
struct SlicedLabel {
  Label label;
  int64_t size;
};

/// How an einsum is contracted: by the same steps for each combination of
/// slices.
struct ContractionOrder {
  ContractionPath path;
  /// Each sliced label has a loop, and the first one is the outermost.
  std::vector<SlicedLabel> slices = {};
};

/// Returns, for each operand, its distinct labels that also occur in another
/// operand or in the output.
std::vector<Labels> getSharedLabels(const Equation &equation);

/// Whether an operand has labels beside its shared ones. Those are summed
/// first.
inline bool sumsAlone(const Labels &all, const Labels &shared) {
  return llvm::any_of(
      all, [&](Label label) { return !llvm::is_contained(shared, label); });
}

/// The labels of each step's result, in no particular order.
std::vector<Labels> getStepLabels(const Equation &equation,
                                  const ContractionPath &path);

/// A memory limit is exceeded only if it would multiply the work by more than
/// this.
constexpr double kMaxWorkForMemory = 100;

struct OrderOptions {
  /// No intermediate should have more elements than this.
  double maxElements = INFINITY;
  /// Unless it is empty, the path is this one, and only the slices are chosen.
  ArrayRef<ContractionPath::value_type> path = {};
  /// How often the einsum is likely to run, which makes it worth a longer
  /// search.
  double runs = 1;
};

/// Finds an order that is cheap in arithmetic and in memory traffic: the best
/// one for a few operands, and a good one for many. The result depends only on
/// the arguments, and not on the order of an operand's axes.
ContractionOrder findContractionOrder(const Network &network,
                                      const OrderOptions &options = {});

} // namespace mlir::ein

#endif // EINC_ALGEBRA_CONTRACTIONPATH_H
