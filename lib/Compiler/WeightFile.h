//===- WeightFile.h - The weights of a library ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A file of weights starts with a line that holds a digest of the rest. Each
// weight follows in its packed order, at a multiple of 64 bytes.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_WEIGHTFILE_H
#define EINC_LIB_COMPILER_WEIGHTFILE_H

#include "Support/Weights.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::ein {

/// Makes each constant buffer whose value is a resource an external one, and
/// lists them. A resource without data must be among the `stored` ones.
std::vector<Weight> takeWeights(ModuleOp module,
                                const llvm::StringSet<> &stored);

struct WeightFile {
  static Result<WeightFile> get(ArrayRef<Weight> weights,
                                const TensorFiles *files);

  /// Has a module's code find the weights in its own data, to which they are
  /// moved.
  void embed(llvm::Module &module);
  /// Has its entry point map them from a file of some name, beside the library.
  void refer(llvm::Module &module, StringRef entry, StringRef fileName) const;

  std::string bytes;
  std::vector<std::pair<std::string, int64_t>> offsets;
};

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_WEIGHTFILE_H
