//===- LabelOrder.h - Layouts of intermediates ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_LABELORDER_H
#define EINC_ALGEBRA_LABELORDER_H

#include "Algebra/ContractionPath.h"

namespace mlir::ein {

/// The labels of each step's result, in an order that the step can write and
/// its consumer can read without a transposition, where there is one.
std::vector<Labels> orderStepLabels(const Network &network,
                                    const ContractionPath &path);

} // namespace mlir::ein

#endif // EINC_ALGEBRA_LABELORDER_H
