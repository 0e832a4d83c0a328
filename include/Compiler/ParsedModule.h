//===- ParsedModule.h - A module, with its context and its diagnostics -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_PARSEDMODULE_H
#define EINC_COMPILER_PARSEDMODULE_H

#include "Compiler/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ein {

/// Holds a module in a context of its own, and collects its diagnostics.
class ParsedModule {
public:
  ParsedModule();

  LogicalResult parse(const llvm::MemoryBuffer &source);
  /// Parses a program, and reads its stored tensors into their resources.
  /// Unless `data` is empty, it holds them one after another, and their files
  /// are not needed.
  llvm::Error parseWhole(const Program &program, StringRef data = "");
  /// Returns the function of that name or, without a name, the default entry
  /// point. If there is none, it reports an error and returns null.
  func::FuncOp findEntry(StringRef name);
  FailureOr<Signature> getSignature(func::FuncOp function);

  /// Returns the errors that have been reported so far, as one.
  llvm::Error takeError();

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  /// Holds a line for each warning so far.
  std::string warnings;

private:
  std::shared_ptr<llvm::SourceMgr> sources =
      std::make_shared<llvm::SourceMgr>();
  std::string diagnostics;
  bool needsShapes = false;
};

} // namespace mlir::ein

#endif // EINC_COMPILER_PARSEDMODULE_H
