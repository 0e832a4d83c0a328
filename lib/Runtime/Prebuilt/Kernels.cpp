//===- Kernels.cpp - The prebuilt kernels for this CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Kernels.h"

#include <unistd.h>

using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

/// `einc-prebuild` writes these tables, for the sets in `CMakeLists.txt`.
extern "C" KernelFunction *const einc_kernels_avx512[],
    *const einc_kernels_avx2[], *const einc_kernels_baseline[];

/// The sets that this CPU can run, the widest first.
static std::vector<KernelSet> listKernelSets() {
  std::vector<KernelSet> sets;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4"))
    sets.push_back({"avx512", einc_kernels_avx512, {64, 32}});
  if (__builtin_cpu_supports("x86-64-v3"))
    sets.push_back({"avx2", einc_kernels_avx2, {32, 16}});
  sets.push_back({"baseline", einc_kernels_baseline, {16, 16}});
#else
  sets.push_back({"baseline", einc_kernels_baseline, {16, 32}});
#endif
  return sets;
}

static Result<KernelSet> chooseKernelSet() {
  // The cache of most cores has at least this many bytes, if the system does
  // not tell.
  constexpr int64_t kUsualLevel2Bytes = 512 << 10;
  const char *wanted = std::getenv("EINC_KERNELS");
  std::string known;
  for (KernelSet &set : listKernelSets()) {
    int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    set.level2Bytes = bytes > 0 ? bytes : kUsualLevel2Bytes;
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
