//===- Target.h - A machine as LLVM sees it ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_TARGET_H
#define EINC_CODEGEN_TARGET_H

#include "Machine/Machine.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::ein {

/// The attribute by which a module names the machine that it is planned for,
/// unless the option `cpu` names another.
constexpr llvm::StringLiteral kMachineAttrName = "einrt.machine";

/// Reads a machine's text, which starts with `native` or one of LLVM's names
/// for an x86-64 or AArch64 CPU.
llvm::Expected<Machine> describeMachine(StringRef text);

/// The machine that a module is compiled for, or an error at the module. It is
/// the one that `cpu` names or, if that is just `native`, the module's own.
/// Unless `caller` is empty, `native` stands for that text.
FailureOr<Machine> getMachine(ModuleOp module, StringRef cpu,
                              StringRef caller = "");

StringRef getTriple(const Machine &machine);
/// LLVM's name for the CPU that has no extension at all.
StringRef getBaselineCpu(const Machine &machine);
/// LLVM's name for the CPU whose timings choose among instructions.
StringRef getTuningCpu(const Machine &machine);
/// The extensions in LLVM's notation, such as `+avx,+avx2`.
std::string getFeatureList(const Machine &machine);

/// A backend for the baseline. Each function names the extensions that it uses.
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const Machine &machine);

} // namespace mlir::ein

#endif // EINC_CODEGEN_TARGET_H
