//===- Session.h - One compilation's context and IR -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_SESSION_H
#define EINC_COMPILER_SESSION_H

#include "Compiler/Pipeline.h"
#include "Compiler/Program.h"
#include "Machine/Machine.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ein {

/// Holds a parsed source, and collects its diagnostics.
class Session {
public:
  Session();

  LogicalResult parse(const llvm::MemoryBuffer &source);
  /// Parses a program, and reads its stored tensors into their resources.
  /// Unless `data` is empty, it holds them one after another, and their files
  /// are not needed.
  llvm::Error parseWhole(const Program &program, StringRef data = "");
  /// Null, after an error, if there is no such function.
  func::FuncOp findEntry(StringRef name);
  FailureOr<Signature> getSignature(func::FuncOp function);
  /// Parses the program, and leaves a sharpened copy of its entry point as the
  /// only public function, `getEntry()`.
  LogicalResult open(const Program &program, const CompileOptions &options);
  /// Makes a function that is in no module the entry point.
  void adopt(func::FuncOp entry, const CompileOptions &options);
  func::FuncOp getEntry();
  /// Runs the stages up to planned kernels. `editBuffers`, unless it is null,
  /// may change the module once that holds linalg ops on buffers.
  LogicalResult plan(function_ref<LogicalResult()> editBuffers = nullptr);
  /// Runs the remaining stages.
  llvm::Expected<Artifact> emit(Threads threads);
  LogicalResult
  run(function_ref<void(OpPassManager &, const PipelineOptions &)> buildStage);

  /// The diagnostics so far, as an error.
  llvm::Error takeError();

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  PipelineOptions pipeline;
  /// The machine that `plan` has planned for.
  std::optional<Machine> machine;
  /// A line for each warning so far.
  std::string warnings;
  /// Gets the name of each stage as that starts.
  std::function<void(StringRef)> report = [](StringRef) {};

private:
  std::shared_ptr<llvm::SourceMgr> sources =
      std::make_shared<llvm::SourceMgr>();
  /// The signature of the entry point, after shape inference.
  Signature signature;
  std::vector<StoredTensor> tensors;
  std::string diagnostics, weightFile, caller;
  bool needsShapes = false;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_SESSION_H
