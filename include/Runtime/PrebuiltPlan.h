//===- PrebuiltPlan.h - The prebuilt tier's plan in words -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_PREBUILTPLAN_H
#define EINC_RUNTIME_PREBUILTPLAN_H

#include "Machine/Machine.h"
#include "Runtime/Einsum.h"

namespace mlir::ein {

/// How the prebuilt kernels would run an einsum on any machine, with a line for
/// each step. There are no lines if the result has no elements.
Result<std::vector<std::string>>
explainPrebuiltPlan(std::string_view subscripts, ArrayRef<ArrayLayout> operands,
                    const EinsumOptions &options, const Machine &machine);

} // namespace mlir::ein

#endif // EINC_RUNTIME_PREBUILTPLAN_H
