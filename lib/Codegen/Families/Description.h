//===- Description.h - Parts of plans, in words -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_FAMILIES_DESCRIPTION_H
#define EINC_LIB_CODEGEN_FAMILIES_DESCRIPTION_H

#include "Plan/Lanes.h"

namespace mlir::ein::codegen {

/// `d2` for loop 2, or `k2` if it is summed.
std::string nameLoop(const Problem &problem, Axis axis);

/// Each loop's extent, and after a slash the size of its blocks if it is cut.
std::string describeLoops(const Problem &problem, const AxisSizes &blocks);

std::string describeLanes(const Problem &problem, const Lanes &lanes);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_FAMILIES_DESCRIPTION_H
