//===- Target.cpp - A machine as LLVM sees it -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;
using namespace mlir::ein;

static const llvm::Target &getBackend(const llvm::Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeX86TargetInfo();
  });
  // A backend that is left alone takes no memory.
  static std::once_flag onceForX86, onceForAArch64;
  if (triple.isX86())
    std::call_once(onceForX86, [] {
      LLVMInitializeX86Target();
      LLVMInitializeX86TargetMC();
      LLVMInitializeX86AsmPrinter();
      LLVMInitializeX86AsmParser();
    });
  else
    std::call_once(onceForAArch64, [] {
      LLVMInitializeAArch64Target();
      LLVMInitializeAArch64TargetMC();
      LLVMInitializeAArch64AsmPrinter();
    });
  std::string ignored;
  return *llvm::TargetRegistry::lookupTarget(triple, ignored);
}

static std::unique_ptr<llvm::MCSubtargetInfo> getSubtarget(StringRef tripleName,
                                                           StringRef cpu) {
  llvm::Triple triple(tripleName);
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      getBackend(triple).createMCSubtargetInfo(triple, cpu, /*Features=*/""));
}

static StringRef getTriple(Architecture architecture) {
  return architecture == Architecture::X86_64 ? "x86_64-unknown-linux-gnu"
                                              : "aarch64-unknown-linux-gnu";
}

static Result<Machine> findCpu(StringRef cpu) {
  if (cpu == "native")
    return getHostMachine();
  for (auto architecture : {Architecture::X86_64, Architecture::AArch64}) {
    StringRef triple = getTriple(architecture);
    if (!getSubtarget(triple, "")->isCPUStringValid(cpu))
      continue;
    auto subtarget = getSubtarget(triple, cpu);
    if (architecture == Architecture::X86_64 &&
        !subtarget->checkFeatures("+64bit"))
      continue;
    uint64_t features = 0;
    for (auto [bit, name] : llvm::enumerate(getFeatureNames(architecture)))
      features |= uint64_t(subtarget->checkFeatures("+" + std::string(name)))
                  << bit;
    return Machine(architecture, features, cpu.str());
  }
  return invalid("unknown CPU '", std::string_view(cpu),
                 "'; give 'native' or LLVM's name for a 64-bit CPU, such as "
                 "x86-64-v3, znver4 or neoverse-n1");
}

llvm::Expected<Machine> ein::describeMachine(StringRef text) {
  auto [cpu, settings] = text.split(':');
  Result<Machine> machine = findCpu(cpu);
  if (!machine)
    return llvm::createStringError(machine.getError().message);
  if (MaybeError error = machine->apply(settings))
    return llvm::createStringError("in '" + text + "', " + error->message);
  return std::move(*machine);
}

FailureOr<Machine> ein::getMachine(ModuleOp module, StringRef cpu,
                                   StringRef caller) {
  if (Attribute own = module->getAttr(kMachineAttrName);
      own && cpu == "native") {
    if (!isa<StringAttr>(own))
      return emitError(module.getLoc(), kMachineAttrName)
             << " must be a string, not " << own;
    cpu = cast<StringAttr>(own);
  }
  llvm::Expected<Machine> machine = describeMachine(cpu);
  if (auto [name, settings] = cpu.split(':');
      machine && name == "native" && !caller.empty())
    machine = describeMachine((caller + ":" + settings).str());
  if (!machine)
    return emitError(module.getLoc(), toString(machine.takeError()));
  return std::move(*machine);
}

StringRef ein::getTriple(const Machine &machine) {
  return ::getTriple(machine.architecture);
}

StringRef ein::getBaselineCpu(const Machine &machine) {
  return machine.architecture == Architecture::X86_64 ? "x86-64" : "generic";
}

StringRef ein::getTuningCpu(const Machine &machine) {
  return machine.cpu == "native" ? llvm::sys::getHostCPUName()
                                 : StringRef(machine.cpu);
}

std::string ein::getFeatureList(const Machine &machine) {
  // Disabling an extension also disables those that rest on it, so the list
  // names the absent ones last. No extension is then used by implication.
  SmallVector<std::string> list;
  for (bool isPresent : {true, false})
    for (std::string_view name : getFeatureNames(machine.architecture))
      if (machine.has(name) == isPresent)
        list.push_back((isPresent ? "+" : "-") + std::string(name));
  return llvm::join(list, ",");
}

std::unique_ptr<llvm::TargetMachine>
ein::createTargetMachine(const Machine &machine) {
  llvm::Triple triple(getTriple(machine));
  llvm::TargetOptions options;
  options.UseInitArray = true;
  return std::unique_ptr<llvm::TargetMachine>(
      getBackend(triple).createTargetMachine(
          triple, getBaselineCpu(machine), /*Features=*/"", options,
          llvm::Reloc::PIC_, std::nullopt, llvm::CodeGenOptLevel::Less));
}
