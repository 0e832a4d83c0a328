//===- ObjectFile.h - Machine code from the LLVM dialect --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_OBJECTFILE_H
#define EINC_LIB_COMPILER_OBJECTFILE_H

#include "Codegen/Target.h"
#include "Compiler/Program.h"
#include "Support/Bitcode.h"

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Constant;
class GlobalValue;
class GlobalVariable;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::ein {

/// Adds portable code, which was compiled for the host, to a module for any
/// CPU. Its functions become internal, so that one program can link many such
/// modules.
void linkBitcode(llvm::Module &module, StringRef bitcode);

/// The names that some bitcode has for the entry point which it calls, and for
/// its own function that takes that one's place.
struct WrapperNames {
  StringRef inner, outer;
};

/// Puts a function of some bitcode in front of an entry point. `supplied` holds
/// the other values that the bitcode declares.
void wrapEntry(llvm::Module &module, StringRef entry, WrapperNames names,
               StringRef bitcode, ArrayRef<llvm::GlobalValue *> supplied);

llvm::GlobalVariable *defineConstant(llvm::Module &module, StringRef name,
                                     llvm::Constant *value);

/// `finish`, unless it is null, may change the module once that is optimized.
/// If the backend does not optimize, the module is hardly optimized either.
FailureOr<std::string>
emitObjectFile(ModuleOp module, llvm::TargetMachine &backend, Threads threads,
               function_ref<void(llvm::Module &)> finish = nullptr);

/// The same for a module that has been translated.
std::string emitObjectFile(llvm::Module &module, llvm::TargetMachine &backend,
                           Threads threads,
                           function_ref<void(llvm::Module &)> finish = nullptr);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_OBJECTFILE_H
