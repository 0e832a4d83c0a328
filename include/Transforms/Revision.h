//===- Revision.h - Keeping the kernels that pins were made for -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pin holds the loops of a kernel, so it is lost if a later release computes
// the same op with other kernels. Each planned kernel therefore records the
// revision of the rewrites that formed it, and a program with pins of an
// earlier revision does without the later rewrites.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_REVISION_H
#define EINC_TRANSFORMS_REVISION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Whether a program holds a planned kernel that records no revision, as those
/// of release 0.2 do.
bool hasOldPins(ModuleOp module);

/// Records on a kernel that today's rewrites have formed it.
void setRevision(Operation *kernel);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_REVISION_H
