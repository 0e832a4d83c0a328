//===- Preparations.h - Leave preparations to the loader --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_PREPARATIONS_H
#define EINC_LIB_COMPILER_PREPARATIONS_H

#include "Weights/PreparedTensors.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::ein {

/// Replaces each call that `--ein-outline-preparations` has made by a resource
/// without data, and lists how to compute those. Any other resource without
/// data that they read must be among the `stored` ones.
FailureOr<std::vector<PreparedTensor>>
takePreparations(ModuleOp module, llvm::StringSet<> stored);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_PREPARATIONS_H
