//===- StreamScores.h - Readies attention to run row by row -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_STREAMSCORES_H
#define EINC_LIB_CONVERSION_STREAMSCORES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// Rewrites each long attention so that its kernels can form one chain, which
/// stores neither the scores nor a mask. No CSE may run between this and
/// fusion, since it would share the reductions' copies of a mask again.
LogicalResult streamScores(FunctionOpInterface function);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_STREAMSCORES_H
