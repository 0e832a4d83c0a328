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

static Result<KernelSet> chooseKernelSet() {
  const Result<Machine> &host = getHostMachine();
  if (!host)
    return host.getError();
  // The widest set comes first.
  const std::tuple<const char *, KernelFunction *const *, uint64_t> sets[] = {
#ifdef __x86_64__
      {"avx512", einc_kernels_avx512, einc_kernels_avx512_features},
      {"avx2", einc_kernels_avx2, einc_kernels_avx2_features},
#endif
      {"baseline", einc_kernels_baseline, einc_kernels_baseline_features}};
  const char *wanted = std::getenv("EINC_KERNELS");
  std::string known;
  for (auto [name, table, features] : sets) {
    Machine machine = *host;
    machine.setFeatures(features);
    if (machine.checkRunsOn(*host))
      continue;
    if (!wanted || !*wanted || std::string_view(wanted) == name)
      return KernelSet{name, table, machine};
    known += std::string(known.empty() ? "" : ", ") + name;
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
