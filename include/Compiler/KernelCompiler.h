//===- KernelCompiler.h - Machine code for one kernel -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_KERNELCOMPILER_H
#define EINC_COMPILER_KERNELCOMPILER_H

#include "Machine/Machine.h"
#include "Protocol/Messages.h"

#include "mlir/IR/Operation.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::ein {

/// A kernel's function, in a form that is the same in any program.
struct PortableKernel {
  /// Moves the body out of a function that `--ein-emit-kernels` has made.
  static PortableKernel takeFrom(Operation *function);

  /// A module of that one function, with a fixed name. In place of a location,
  /// each op has an index into `locations`.
  std::string bytecode;
  std::vector<Location> locations;
};

/// A kernel's code, or the reason why it has none.
struct CompiledKernel {
  Image image;
  std::string error;
  /// The error's index into `PortableKernel::locations`.
  unsigned place = 0;
};

/// Compiles kernels, one after another. The code depends only on a kernel's
/// bytecode and on the machine.
class KernelCompiler {
public:
  /// The context serves as scratch space, and need not be the kernels' own.
  KernelCompiler(MLIRContext &context, const Machine &machine);
  ~KernelCompiler();

  CompiledKernel compile(StringRef bytecode);

private:
  llvm::Expected<Image> link(StringRef bytecode);

  MLIRContext &context;
  std::string cpu;
  std::unique_ptr<llvm::TargetMachine> backend;
};

/// Compiles a kernel that an image has deferred.
llvm::Expected<Image> compileDeferredKernel(StringRef bytecode, StringRef cpu);

} // namespace mlir::ein

#endif // EINC_COMPILER_KERNELCOMPILER_H
