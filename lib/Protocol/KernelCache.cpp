//===- KernelCache.cpp - The code of single kernels, on disk --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Protocol/KernelCache.h"
#include "Platform/Cpu.h"
#include "Platform/Memory.h"

#include <filesystem>

using namespace mlir;
using namespace mlir::ein;

std::string ein::describeCompiler(const std::string &path) {
  std::error_code ignored;
  auto bytes = static_cast<int64_t>(std::filesystem::file_size(path, ignored));
  int64_t written = std::filesystem::last_write_time(path, ignored)
                        .time_since_epoch()
                        .count();
  std::string text = EINC_VERSION;
  for (int64_t number : {bytes, written, getPageBytes()})
    text += " " + std::to_string(number);
  // The compiler tunes its choice of instructions for this model.
  EincCpuModel cpu = eincReadCpuModel();
  return text + cpu.vendor + std::to_string(cpu.family) + " " +
         std::to_string(cpu.model);
}

void ein::enableKernelCache(CompilerSettings &settings, std::string build) {
  settings.build = std::move(build);
  if (std::string folder = DiskCache::getDefaultFolder(); !folder.empty())
    settings.kernelCache = folder + "/kernels";
}

DiskCache ein::openKernelCache(const CompilerSettings &settings) {
  // This holds some thousand kernels. A larger folder would take a noticeable
  // time to list.
  constexpr int64_t kMaxBytes = 64 << 20;
  return DiskCache(settings.kernelCache, kMaxBytes);
}

std::string ein::getKernelKey(const CompilerSettings &settings,
                              std::string_view cpu, std::string_view bytecode) {
  return digest(settings.build + " " + std::string(cpu) + " " +
                digest(bytecode));
}
