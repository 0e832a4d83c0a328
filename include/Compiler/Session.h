//===- Session.h - One run of the compiler ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_SESSION_H
#define EINC_COMPILER_SESSION_H

#include "Compiler/ParsedModule.h"
#include "Compiler/Pipeline.h"
#include "Machine/Machine.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::ein {

/// Takes one entry point of a module through the stages of the compiler.
class Session : public ParsedModule {
public:
  /// Parses the program, and makes a copy of its entry point the only public
  /// function, `getEntry()`. The copy's arguments have the shapes in `options`.
  LogicalResult open(const Program &program, const CompileOptions &options);
  /// Makes a function that is in no module the entry point.
  void adopt(func::FuncOp entry, const CompileOptions &options);
  func::FuncOp getEntry();
  /// Runs the graph stage, and turns the work on weights alone into weights.
  LogicalResult optimizeGraph();
  /// Runs the stages up to planned kernels. `editBuffers`, unless it is null,
  /// may change the module once that holds linalg ops on buffers.
  LogicalResult plan(function_ref<LogicalResult()> editBuffers = nullptr);
  /// Runs the remaining stages. `prepare` computes the weights of a library.
  llvm::Expected<Artifact> emit(Threads threads,
                                RunPreparation prepare = nullptr);
  LogicalResult
  run(function_ref<void(OpPassManager &, const PipelineOptions &)> buildStage);

  PipelineOptions pipeline;
  /// The machine that `plan` has planned for.
  std::optional<Machine> machine;
  /// This is called with the name of each stage that starts.
  std::function<void(StringRef)> report = [](StringRef) {};

private:
  /// The names of the stored and the prepared tensors.
  llvm::StringSet<> getTensorNames() const;

  /// The signature of the entry point, after shape inference.
  Signature signature;
  std::vector<StoredTensor> tensors;
  std::vector<PreparedTensor> prepared;
  std::string weightFile, caller;
  CompilerSettings settings;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_SESSION_H
