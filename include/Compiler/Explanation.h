//===- Explanation.h - What the compiler decided --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_EXPLANATION_H
#define EINC_COMPILER_EXPLANATION_H

#include "Compiler/Program.h"

namespace mlir::ein {

/// The plan of a program. Numbers hold for the likely sizes of dynamic extents.
struct Explanation {
  /// An argument, or an op on tensors after `--ein-optimize`.
  struct GraphNode {
    std::string operation, type;
    /// The indices of the nodes that give its operands.
    SmallVector<size_t> inputs;
    /// The flops are those of all its runs, if it is in a loop.
    double flops = 0, bytes = 0, runs = 1;
    bool isCopy = false, isResult = false;
  };
  std::vector<GraphNode> nodes;
  /// Each kernel's location and plan, in the order in which they run.
  std::vector<std::string> kernels;
  std::string warnings;
  size_t copies = 0;
  double copiedBytes = 0;
  double argumentBytes = 0, resultBytes = 0, workspaceBytes = 0;

  /// Plans as `options` say, and counts for a call with arguments of `shapes`.
  /// Without those, it counts for the sizes that it has planned for.
  static llvm::Expected<Explanation> get(const Program &program,
                                         const CompileOptions &options,
                                         ArrayRef<Sizes> shapes = {});

  /// The flops of all contractions and reductions. A multiply-add counts as
  /// two.
  double getFlops() const;
  void print(raw_ostream &os) const;
  void printGraphviz(raw_ostream &os) const;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_EXPLANATION_H
