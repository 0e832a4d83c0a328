//===- Kernels.cpp - The prebuilt kernels for this CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Kernels.h"

using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

/// `einc-prebuild` writes a table of kernels for each set in `CMakeLists.txt`,
/// and the extensions that they use.
extern "C" KernelFunction *const einc_kernels_avx512[],
    *const einc_kernels_avx2[], *const einc_kernels_baseline[];
extern "C" const uint64_t einc_kernels_avx512_features,
    einc_kernels_avx2_features, einc_kernels_baseline_features;

/// Those dot products of the kernels for `limited` that a machine can run.
static std::vector<const Update *> listDots(const Machine &limited,
                                            const Machine &machine) {
  std::vector<const Update *> dots = getDots(limited);
  llvm::erase_if(dots, [&](const Update *dot) {
    return dot->architecture && !machine.has(dot->feature);
  });
  return dots;
}

/// The sets of this build that a machine can run, the widest first.
static std::vector<KernelSet> listKernelSets(const Machine &machine) {
#ifdef __x86_64__
  constexpr Architecture kBuiltFor = Architecture::X86_64;
#else
  constexpr Architecture kBuiltFor = Architecture::AArch64;
#endif
  const std::tuple<const char *, KernelFunction *const *, uint64_t> built[] = {
#ifdef __x86_64__
      {"avx512", einc_kernels_avx512, einc_kernels_avx512_features},
      {"avx2", einc_kernels_avx2, einc_kernels_avx2_features},
#endif
      {"baseline", einc_kernels_baseline, einc_kernels_baseline_features}};
  std::vector<KernelSet> sets;
  for (auto [name, table, features] : built) {
    if (machine.architecture != kBuiltFor || (features & ~machine.features))
      continue;
    Machine limited = machine;
    limited.setFeatures(features);
    sets.push_back({name, table, limited, listDots(limited, machine)});
  }
  return sets;
}

KernelSet prebuilt::describeKernelSet(const Machine &machine) {
  // This build has no kernels for another architecture, whose own are taken to
  // use all of the machine's registers.
  std::vector<KernelSet> sets = listKernelSets(machine);
  const Machine &limited = sets.empty() ? machine : sets.front().machine;
  return {/*name=*/"", /*table=*/nullptr, limited, listDots(limited, machine)};
}

static Result<KernelSet> chooseKernelSet() {
  const Result<Machine> &host = getHostMachine();
  if (!host)
    return host.getError();
  const char *wanted = std::getenv("EINC_KERNELS");
  std::string known;
  for (KernelSet &set : listKernelSets(*host)) {
    if (!wanted || !*wanted || std::string_view(wanted) == set.name)
      return set;
    known += std::string(known.empty() ? "" : ", ") + set.name;
  }
  return invalid("EINC_KERNELS is '", wanted, "', but this CPU runs only ",
                 known);
}

/// It is chosen when the runtime is loaded, so that no `fork` can catch a
/// thread in the middle of that, and it is never destroyed.
static const Result<KernelSet> &chosenSet =
    *new Result<KernelSet>(chooseKernelSet());

const Result<KernelSet> &mlir::ein::prebuilt::getKernelSet() {
  return chosenSet;
}
