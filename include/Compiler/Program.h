//===- Program.h - A source, and its compilation to an object file --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_PROGRAM_H
#define EINC_COMPILER_PROGRAM_H

#include "Protocol/Messages.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ein {

/// Where machine code gets its thread pool.
enum class Threads : uint8_t {
  /// It carries its own, as a library does.
  Included,
  /// It calls the functions of `Runtime/Pool.h`.
  Imported,
};

/// The error of a program that compiles only once its arguments' extents are
/// known.
struct NeedsShapesError : llvm::ErrorInfo<NeedsShapesError, llvm::StringError> {
  using ErrorInfo::ErrorInfo;
  static inline char ID = 0;
};

/// The code of one kernel, and the names by which its callers know it.
struct LinkedKernel {
  std::vector<std::string> symbols;
  Image image;
};

/// Machine code that exports one `EincEntry`.
struct Artifact {
  Signature signature;
  std::string object;
  /// With `Threads::Imported`, the weights that the loader must supply, and the
  /// stored and prepared tensors that they come from.
  std::vector<Weight> weights = {};
  std::vector<StoredTensor> tensors = {};
  std::vector<PreparedTensor> prepared = {};
  /// The contents for `CompileOptions::weightFile`.
  std::string weightFile = {};
  /// With `Threads::Imported`, the kernels that `object` only declares.
  std::vector<LinkedKernel> kernels = {};
  std::vector<DeferredKernel> deferred = {};
};

/// A valid source with a chosen entry point. It holds no IR, so that threads
/// can share it and a compilation leaves nothing behind. Errors read
/// `FILE:LINE:COL: error: ...`.
class Program {
public:
  /// Takes MLIR text or bytecode, or an ONNX model. Without `entry`, the entry
  /// point is `main` or the only public function.
  static llvm::Expected<Program>
  parse(std::unique_ptr<llvm::MemoryBuffer> source, StringRef entry = "",
        std::vector<StoredTensor> tensors = {}, const ModelInputs &inputs = {});
  /// The same for a file. The tensors of a large model, or of large bytecode,
  /// stay in their files until the program needs them.
  static llvm::Expected<Program> load(StringRef path, StringRef entry = "",
                                      const ModelInputs &inputs = {});

  const Signature &getSignature() const { return signature; }
  const llvm::MemoryBuffer &getSource() const { return *source; }

  /// Weights that the IR names but does not hold. Their bytes stay in the
  /// model's files.
  const std::vector<StoredTensor> &getTensors() const { return tensors; }

  /// Writes the program with all its weights. Unless `data` holds those, one
  /// after another, it reads their files, and fails if one has changed.
  llvm::Error write(raw_ostream &os, bool asBytecode,
                    StringRef data = "") const;
  /// Calls `report`, unless it is null, with the name of each stage that
  /// starts. A library holds its prepared weights, so `Threads::Included` needs
  /// `prepare`.
  llvm::Expected<Artifact>
  compile(const CompileOptions &options, Threads threads,
          function_ref<void(StringRef)> report = nullptr,
          RunPreparation prepare = nullptr) const;

private:
  std::shared_ptr<const llvm::MemoryBuffer> source;
  std::vector<StoredTensor> tensors;
  Signature signature;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_PROGRAM_H
