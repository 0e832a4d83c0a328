//===- Preparer.h - Runs the programs that prepare weights ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_PREPARER_H
#define EINC_RUNTIME_PREPARER_H

#include "Runtime/Executable.h"

#include <functional>

namespace mlir::ein {

/// Serves as a `RunPreparation`, and compiles each distinct program once.
///
/// The results are cached for other processes, so they must not depend on this
/// one. A program therefore runs on one thread, in the default floating-point
/// mode.
class Preparer {
public:
  using CompileHere = std::function<Result<std::shared_ptr<const Executable>>(
      const Source &, const CompileOptions &)>;

  explicit Preparer(CompileHere compile) : compile(std::move(compile)) {}

  MaybeError operator()(const PreparedTensor &tensor,
                        ArrayRef<const char *> arguments, char *result);

private:
  CompileHere compile;
  std::map<std::string, std::shared_ptr<const Executable>> compiled;
};

} // namespace mlir::ein

#endif // EINC_RUNTIME_PREPARER_H
