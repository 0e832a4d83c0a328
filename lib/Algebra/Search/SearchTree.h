//===- SearchTree.h - A contraction tree that a search edits ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_ALGEBRA_SEARCH_SEARCHTREE_H
#define EINC_LIB_ALGEBRA_SEARCH_SEARCHTREE_H

#include "Algebra/ContractionPath.h"

#include <random>

namespace mlir::ein::search {

/// The labels of a tensor, in any order. A *leg* is a label's index in the
/// search's own list of labels.
using Legs = std::vector<unsigned>;

struct TreeNode {
  static constexpr unsigned kLeaf = ~0U;

  Legs legs;
  /// The elements of one slice of it, and the multiply-adds that compute those.
  double size = 1, work = 0;
  unsigned lhs = kLeaf, rhs = kLeaf;
  /// False for the result, and for an operand that is read in place. An operand
  /// whose own labels are summed first counts as an intermediate.
  bool isIntermediate = true;

  bool isLeaf() const { return lhs == kLeaf; }
};

/// The leaves come first, then the steps in any order, and the root last. Costs
/// are in multiply-adds.
struct SearchTree {
  double getSize(const Legs &legs) const;
  /// Sets the size and the work of each node.
  void measure();
  /// The cost of a step, from its multiply-adds and the sizes of its tensors.
  /// `result` is 0 unless the result is an intermediate.
  double price(double work, double lhs, double rhs, double result) const {
    return work + trafficWeight * (lhs + rhs + result) +
           (result > maxElements ? excessWeight * result : 0);
  }
  double getCost(const TreeNode &node) const;
  /// The cost of all steps of all slices.
  double getCost() const;
  bool exceedsLimit(const TreeNode &node) const {
    return node.isIntermediate && node.size > maxElements;
  }
  bool fits() const;
  /// Appends the steps to a path for `numOperands` operands. `numbers` gives
  /// the number of each leaf in that path.
  void appendPath(ContractionPath &path, std::vector<unsigned> numbers,
                  size_t numOperands) const;

  std::vector<TreeNode> nodes;
  size_t numLeaves = 0;
  Legs output;
  /// For each leg, its extent and the indices in one slice.
  std::vector<double> extents, sizes;
  /// The cost of moving one element, and of each element of an intermediate
  /// that has more than `maxElements`.
  double trafficWeight = 0, excessWeight = 0, maxElements = INFINITY;
};

/// What a search has spent, in about one core's cycles. It is counted and not
/// timed, so that the result does not depend on the machine.
struct Effort {
  double cycles = 0;
  std::mt19937 random;
};

/// Contracts the leaves that cost next to nothing and leave nothing larger,
/// such as vectors and small matrices. Adds those steps to a path, and returns
/// the number in the path of each leaf that remains.
std::vector<unsigned> simplify(SearchTree &tree, ContractionPath &path);
/// Replaces all steps by repeatedly contracting the neighbours that shrink the
/// network most. `operandWeight` weighs the sizes of a step's operands against
/// the size of its result.
void buildGreedily(SearchTree &tree, double operandWeight, double noise,
                   Effort &effort);

void buildFromPath(SearchTree &tree, const ContractionPath &path);

/// Simulated annealing. Each sweep tries to turn `(a b) c` into `(a c) b` at
/// every step. `coldness` is the inverse temperature of the first sweep.
void anneal(SearchTree &tree, double sweeps, double coldness, Effort &effort);
/// Gives the top of a subtree, down to `maxLeaves` tensors, its best order.
void reorderSubtree(SearchTree &tree, unsigned root, unsigned maxLeaves,
                    Effort &effort);
/// The cycles that `reorderSubtree` takes for so many tensors.
double getReorderCycles(size_t numLeaves);
/// Calls `reorderSubtree` on the costly steps, for as long as that helps and
/// the whole effort is below `maxCycles`.
void polish(SearchTree &tree, double maxCycles, Effort &effort);

/// A leg, and the size of its slices.
using SlicedLeg = std::pair<unsigned, double>;
/// The cut that frees most memory for the work that it adds. The tree must not
/// fit. With a generator, each cut's merit is scaled by a random factor from 1
/// to 4.
SlicedLeg chooseCut(const SearchTree &tree, std::mt19937 *noise = nullptr);

} // namespace mlir::ein::search

#endif // EINC_LIB_ALGEBRA_SEARCH_SEARCHTREE_H
