//===- Cache.cpp - Compiled code on disk ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An entry is a digest of its key and of the rest, the signature as a line of
// JSON, and the object file.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache.h"
#include "Codegen/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::ein;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

namespace mlir::ein {
static json::Value toJSON(const TensorSpec &type) {
  return json::Object{{"element", static_cast<int>(type.element)},
                      {"shape", json::Array(type.shape)}};
}

static bool fromJSON(const json::Value &value, TensorSpec &type,
                     json::Path path) {
  int element = 0;
  std::vector<int64_t> shape;
  json::ObjectMapper mapper(value, path);
  if (!mapper || !mapper.map("element", element) || !mapper.map("shape", shape))
    return false;
  type = {static_cast<Element>(element), Sizes(shape.begin(), shape.end())};
  return true;
}
} // namespace mlir::ein

static std::string digest(ArrayRef<StringRef> parts) {
  llvm::BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final<20>(), /*LowerCase=*/true);
}

/// Two builds of one version may differ, so this describes our binary too.
static std::string describeCompiler() {
  Dl_info library{};
  fs::file_status status;
  if (dladdr(reinterpret_cast<void *>(describeCompiler), &library))
    std::ignore = fs::status(library.dli_fname, status);
  return llvm::formatv(
      "{0} {1} {2} {3}", EINC_VERSION, LLVM_VERSION_STRING, status.getSize(),
      status.getLastModificationTime().time_since_epoch().count());
}

static std::string getKey(const Program &program, const CompileOptions &options,
                          const Target &target) {
  static const std::string compiler = describeCompiler();
  json::Array settings{
      target.triple,       target.cpu,         target.features,
      target.level1Bytes,  target.level2Bytes, options.threads,
      options.memoryLimit, options.optimize,   options.planSeed};
  for (const std::vector<Sizes> *shapes : {&options.shapes, &options.hints}) {
    for (const Sizes &shape : *shapes)
      settings.push_back(json::Array(shape));
    settings.push_back(nullptr);
  }
  return digest({compiler,
                 llvm::formatv("{0}", json::Value(std::move(settings))).str(),
                 options.symbol, program.getSignature().name,
                 program.getSource().getBufferIdentifier(),
                 program.getSource().getBuffer()});
}

static std::optional<Artifact> read(const Twine &path, StringRef key) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  auto [checksum, contents] = (*file)->getBuffer().split('\n');
  if (checksum != digest({key, contents}))
    return std::nullopt;
  auto [header, object] = contents.split('\n');
  auto types = llvm::expectedToOptional(
      json::parse<std::vector<std::vector<TensorSpec>>>(header));
  if (!types)
    return std::nullopt;
  return Artifact{{"", types->front(), types->back()}, object.str()};
}

static void write(StringRef path, StringRef key, const Artifact &artifact) {
  json::Value types =
      json::Array{artifact.signature.arguments, artifact.signature.results};
  std::string contents = llvm::formatv("{0}\n", types).str() + artifact.object;
  int descriptor = 0;
  SmallString<128> temporary;
  if (fs::createUniqueFile(path + "-%%%%%%%%", descriptor, temporary))
    return;
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << digest({key, contents}) << '\n' << contents;
  stream.close();
  if (stream.has_error() || fs::rename(temporary, path))
    std::ignore = fs::remove(temporary);
  stream.clear_error();
}

std::string DiskCache::getDefaultFolder() {
  SmallString<128> path;
  if (!llvm::sys::path::cache_directory(path) ||
      !llvm::sys::path::is_absolute(path))
    return "";
  llvm::sys::path::append(path, "einc");
  return path.str().str();
}

llvm::Expected<Artifact> DiskCache::compile(const Program &program,
                                            const CompileOptions &options,
                                            bool &compiled) const {
  llvm::Expected<Target> target = Target::get(options.cpu);
  if (!target)
    return target.takeError();
  // LLVM prunes only files with this prefix.
  std::string key = getKey(program, options, *target),
              path = folder + "/llvmcache-" + key;
  std::optional<Artifact> stored =
      folder.empty() ? std::nullopt : read(path, key);
  compiled = !stored;
  if (stored) {
    const Signature &named = program.getSignature();
    Signature &signature = stored->signature;
    signature.name = named.name;
    for (auto [spec, source] : llvm::zip(signature.arguments, named.arguments))
      spec.name = source.name;
    for (auto [spec, source] : llvm::zip(signature.results, named.results))
      spec.name = source.name;
    return *stored;
  }

  llvm::Expected<Artifact> artifact = program.compile(options);
  if (!artifact || folder.empty() || artifact->object.size() > maxBytes / 2 ||
      fs::create_directories(folder, /*IgnoreExisting=*/true, fs::owner_all))
    return artifact;
  write(path, key, *artifact);
  llvm::CachePruningPolicy policy;
  // A scan of the folder may take longer than a small compilation.
  policy.Interval =
      std::chrono::seconds(artifact->object.size() > maxBytes / 1024 ? 0 : 10);
  policy.Expiration = std::chrono::seconds(0);
  policy.MaxSizeBytes = maxBytes;
  policy.MaxSizePercentageOfAvailableSpace = 0;
  llvm::pruneCache(folder, policy);
  return artifact;
}
