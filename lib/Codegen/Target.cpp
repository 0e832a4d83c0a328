//===- Target.cpp - The CPU that code is tuned for ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>
#include <unistd.h>

using namespace mlir;
using namespace mlir::ein;

static const llvm::Target &getBackend(const llvm::Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  std::string ignored;
  return *llvm::TargetRegistry::lookupTarget(triple, ignored);
}

static std::unique_ptr<llvm::MCSubtargetInfo>
getSubtarget(StringRef tripleName, StringRef cpu, StringRef features) {
  llvm::Triple triple(tripleName);
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      getBackend(triple).createMCSubtargetInfo(triple, cpu, features));
}

static void describeVectors(Target &target) {
  auto subtarget = getSubtarget(target.triple, target.cpu, target.features);
  if (!subtarget->getTargetTriple().isX86()) {
    target.vectorBytes = 16;
    target.vectorRegisters = 32;
    target.hasMixedByteDots = subtarget->checkFeatures("+i8mm");
    target.hasLikeByteDots = subtarget->checkFeatures("+dotprod");
  } else if (subtarget->checkFeatures("+avx512f,+avx512bw,+avx512vl")) {
    target.hasMixedByteDots = subtarget->checkFeatures("+avx512vnni");
    target.vectorBytes = 64;
    target.vectorRegisters = 32;
    target.hasCheapMasks = true;
    target.level2Bytes = 1 << 20;
  } else {
    target.vectorBytes = subtarget->checkFeatures("+avx") ? 32 : 16;
    target.hasMixedByteDots = subtarget->checkFeatures("+avxvnni");
  }
}

static Target getHost() {
  Target target;
  target.triple = llvm::sys::getProcessTriple();
  target.cpu = llvm::sys::getHostCPUName();
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.getValue() ? "+" : "-") +
                       feature.getKey().str());
  llvm::sort(features);
  target.features = llvm::join(features, ",");
  describeVectors(target);
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    target.level1Bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    target.level2Bytes = bytes;
  return target;
}

llvm::Expected<Target> Target::get(StringRef cpu) {
  if (cpu == "native") {
    static const Target host = getHost();
    return host;
  }
  for (const char *triple :
       {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"}) {
    if (!getSubtarget(triple, "", "")->isCPUStringValid(cpu))
      continue;
    if (llvm::Triple(triple).isX86() &&
        !getSubtarget(triple, cpu, "")->checkFeatures("+64bit"))
      continue;
    Target target;
    target.triple = triple;
    target.cpu = cpu;
    describeVectors(target);
    return target;
  }
  return llvm::createStringError(
      "unknown CPU '" + cpu +
      "'; give 'native' or LLVM's name for a 64-bit CPU, such as x86-64-v3, "
      "znver4 or neoverse-n1");
}

bool Target::hasHostArchitecture() const {
  return llvm::Triple(triple).getArch() ==
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

/// Whether a CPU feature serves only operating systems, cryptography or
/// intrinsics. Generated code never uses those, and hypervisors often hide
/// them.
static bool isSystemFeature(StringRef name) {
  static constexpr llvm::StringLiteral kPrefixes[] = {
      "aes",       "amx-",     "cldemote", "clflushopt", "clwb",     "clzero",
      "enqcmd",    "fsgsbase", "hreset",   "invpcid",    "kl",       "lwp",
      "movdir",    "mwaitx",   "pclmul",   "pconfig",    "pku",      "prfchw",
      "ptwrite",   "rdpid",    "rdpru",    "rdrnd",      "rdseed",   "rtm",
      "serialize", "sgx",      "sha",      "shstk",      "tsxldtrk", "uintr",
      "waitpkg",   "wbnoinvd", "widekl",   "xsave"};
  return llvm::any_of(
      kPrefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

bool Target::runsHere() const {
  if (!hasHostArchitecture())
    return false;
  auto subtarget = getSubtarget(triple, cpu, features);
  return llvm::none_of(llvm::sys::getHostCPUFeatures(),
                       [&](const auto &feature) {
                         StringRef name = feature.getKey();
                         return !feature.getValue() && !isSystemFeature(name) &&
                                subtarget->checkFeatures(("+" + name).str());
                       });
}

std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
  llvm::Triple parsed(triple);
  llvm::TargetOptions options;
  options.UseInitArray = true;
  return std::unique_ptr<llvm::TargetMachine>(
      getBackend(parsed).createTargetMachine(parsed, cpu, features, options,
                                             llvm::Reloc::PIC_, std::nullopt,
                                             llvm::CodeGenOptLevel::Less));
}
