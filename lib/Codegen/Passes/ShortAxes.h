//===- ShortAxes.h - Layouts that fill the lanes ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_SHORTAXES_H
#define EINC_LIB_CODEGEN_PASSES_SHORTAXES_H

#include "Problem/Growth.h"

namespace mlir::ein::codegen {

/// Whether any nest reads an input that `transposeShortRows` might copy.
bool hasShortRows(const Growth &growth);

/// Gives each nest transposed copies of the small inputs that it reads many
/// times, if their rows are so short that its vectors run across them. The
/// coordinates of points then lie in one vector for each dimension.
void transposeShortRows(const Growth &growth);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_SHORTAXES_H
