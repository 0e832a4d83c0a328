//===- Candidates.h - The plans that a kernel could take --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_CANDIDATES_H
#define EINC_CODEGEN_CANDIDATES_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Machine/Machine.h"

namespace mlir::ein {

struct PlanCandidate {
  einrt::PlanAttr plan;
  /// The estimated time of the busiest thread.
  double cycles = 0;
  std::string description;
};

/// At most `count` valid plans that differ from each other, starting with the
/// one that the search chooses.
FailureOr<std::vector<PlanCandidate>> listCandidates(einrt::KernelOp op,
                                                     const Machine &machine,
                                                     unsigned threads,
                                                     size_t count);

} // namespace mlir::ein

#endif // EINC_CODEGEN_CANDIDATES_H
