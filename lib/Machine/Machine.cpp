//===- Machine.cpp - The computer that plans are made for -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Machine/Machine.h"
#include "Family.h"
#include "Platform/Topology.h"

#include <atomic>

using namespace mlir;
using namespace mlir::ein;

ArrayRef<const CpuFamily *> ein::getCpuFamilies() {
  static constexpr CpuFamily kGeneric = {
      "generic", [](const EincCpuModel &) { return true; }, [](Rates &) {}};
  static constexpr const CpuFamily *kFamilies[] = {&kZen3, &kGeneric};
  return kFamilies;
}

ArrayRef<std::string_view> ein::getFeatureNames(Architecture architecture) {
  static constexpr std::string_view kX86[] = {
#define X86_FEATURE(NAME, ...) NAME,
#include "Platform/CpuFeatures.def"
  };
  static constexpr std::string_view kAArch64[] = {
#define AARCH64_FEATURE(NAME, ...) NAME,
#include "Platform/CpuFeatures.def"
  };
  if (architecture == Architecture::X86_64)
    return kX86;
  return kAArch64;
}

static Registers getRegisters(const Machine &machine) {
  if (machine.architecture == Architecture::AArch64)
    return {16, 32};
  if (machine.has("avx512f") && machine.has("avx512bw") &&
      machine.has("avx512vl"))
    return {64, 32, /*hasCheapMasks=*/true};
  return {machine.has("avx") ? 32 : 16, 16};
}

Machine::Machine(Architecture architecture, uint64_t features, std::string cpu)
    : architecture(architecture), cpu(std::move(cpu)) {
  setFeatures(features);
  // Cores with AVX-512 have had at least this many bytes since Skylake.
  constexpr double kWideLevel2Bytes = 1 << 20;
  if (registers.hasCheapMasks)
    level2Bytes = kWideLevel2Bytes;
  const CpuFamily *found =
      *llvm::find_if(getCpuFamilies(), [&](const CpuFamily *candidate) {
        return candidate->name == this->cpu ||
               candidate == getCpuFamilies().back();
      });
  family = found->name;
  found->adjust(rates);
}

bool Machine::has(std::string_view feature) const {
  ArrayRef<std::string_view> names = getFeatureNames(architecture);
  const std::string_view *found = llvm::find(names, feature);
  return found != names.end() && (features >> (found - names.begin()) & 1);
}

void Machine::setFeatures(uint64_t bits) {
  features = bits;
  registers = getRegisters(*this);
}

MaybeError Machine::checkRunsOn(const Machine &host) const {
  if (architecture != host.architecture)
    return invalid("this machine cannot run code for ", cpu,
                   ", which has another architecture");
  std::string missing;
  for (std::string_view name : getFeatureNames(architecture))
    if (has(name) && !host.has(name))
      missing.append(missing.empty() ? "" : ", ").append(name);
  if (missing.empty())
    return std::nullopt;
  return invalid("this machine cannot run code for ", cpu, ", as it lacks ",
                 missing);
}

static Result<Machine> readHostMachine() {
#ifdef __x86_64__
  constexpr Architecture kArchitecture = Architecture::X86_64;
#else
  constexpr Architecture kArchitecture = Architecture::AArch64;
#endif
  EincCpuModel model = eincReadCpuModel();
  const CpuFamily *family =
      *llvm::find_if(getCpuFamilies(), [&](const CpuFamily *candidate) {
        return candidate->includes(model);
      });
  Machine machine(kArchitecture, eincReadCpuFeatures(),
                  std::string(family->name));
  machine.cpu = "native";

  EincTopology found = eincReadTopology();
  machine.topology = {
      found.cores, llvm::divideCeilSigned(found.hardwareThreads, found.cores),
      llvm::divideCeilSigned(found.cores, found.level3Caches), found.nodes};
  for (auto [bytes, known] :
       {std::pair(&machine.level1Bytes, found.level1Bytes),
        {&machine.level2Bytes, found.level2Bytes},
        {&machine.level3Bytes, found.level3Bytes}})
    if (known > 0)
      *bytes = static_cast<double>(known);

  const char *settings = std::getenv("EINC_MACHINE");
  if (MaybeError error = machine.apply(settings ? settings : ""))
    return invalid("in EINC_MACHINE, ", error->message);
  return machine;
}

const Result<Machine> &ein::getHostMachine() {
  // A guarded static would stay locked in a child, if another thread forked
  // while this one reads the machine.
  static std::atomic<const Result<Machine> *> host = nullptr;
  const Result<Machine> *known = host;
  if (!known) {
    auto *read = new Result<Machine>(readHostMachine());
    if (!host.compare_exchange_strong(known, read))
      delete read;
  }
  return *host;
}
