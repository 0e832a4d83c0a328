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

#include "Weights/PreparedTensors.h"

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
                                ArrayRef<PreparedTensor> prepared,
                                const TensorFiles *files,
                                RunPreparation prepare);

  /// Moves the weights into a module's own data, and makes its code read them
  /// there.
  void embed(llvm::Module &module);
  /// Makes a module's entry point load the weights from `fileName`, beside the
  /// library.
  void refer(llvm::Module &module, StringRef entry, StringRef fileName) const;

  std::string bytes;
  std::vector<std::pair<std::string, int64_t>> offsets;
};

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_WEIGHTFILE_H
