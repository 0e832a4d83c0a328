//===- Program.h - A source, and its compilation to an object file --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_PROGRAM_H
#define EINC_COMPILER_PROGRAM_H

#include "Compiler/Signature.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ein {

struct CompileOptions {
  /// For each argument, a shape that is sharper than the declared one. May be
  /// empty.
  std::vector<Sizes> shapes;
  /// For each argument, the sizes that dynamic extents are tuned for. May be
  /// empty.
  std::vector<Sizes> hints;
  std::string cpu = "native";
  std::string symbol = "einc_entry";
  /// The threads to plan for, or 0 to ask at run time.
  unsigned threads = 0;
  uint64_t memoryLimit = 0;
  bool optimize = true;
  /// Unless it is 0, gives each kernel a random valid plan, for testing.
  uint64_t planSeed = 0;
};

/// Machine code that exports one `EincEntry`.
struct Artifact {
  Signature signature;
  std::string object;
};

/// A valid source with a chosen entry point. It holds no IR, so that threads
/// can share it and a compilation leaves nothing behind. Errors read
/// `FILE:LINE:COL: error: ...`.
class Program {
public:
  /// Takes MLIR text or bytecode. Without `entry`, the entry point is `main` or
  /// the only public function.
  static llvm::Expected<Program>
  parse(std::unique_ptr<llvm::MemoryBuffer> source, StringRef entry = "");
  /// Also takes an ONNX model, in a file whose name ends in `.onnx`.
  static llvm::Expected<Program> load(StringRef path, StringRef entry = "");

  const Signature &getSignature() const { return signature; }
  const llvm::MemoryBuffer &getSource() const { return *source; }

  void print(raw_ostream &os, bool asBytecode) const;
  llvm::Expected<Artifact> compile(const CompileOptions &options) const;

private:
  std::shared_ptr<const llvm::MemoryBuffer> source;
  Signature signature;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_PROGRAM_H
