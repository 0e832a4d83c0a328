//===- Link.cpp - From an object file to an image -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's JITLink does the linking, at made-up addresses. The code is position
// independent, so only the pointers in its data depend on those. They are
// recorded for the loader to set.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Link.h"
#include "Machine/CacheLine.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ExecutionEngine/JITLink/JITLink.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::ein;

namespace jitlink = llvm::jitlink;
namespace orc = llvm::orc;

/// The made-up addresses of the image and of all external functions. They are
/// too large, and too far apart, for JITLink to shorten any reference to them.
constexpr uint64_t kImageAddress = 1ULL << 44, kExternalAddress = 1ULL << 46;

namespace {
/// Lays out the segments in the image's bytes.
class ImageAllocator : public jitlink::JITLinkMemoryManager {
public:
  explicit ImageAllocator(Image &image) : image(image) {}

  void allocate(const jitlink::JITLinkDylib *, jitlink::LinkGraph &graph,
                OnAllocatedFunction onAllocated) override;
  void deallocate(std::vector<FinalizedAlloc>,
                  OnDeallocatedFunction done) override {
    done(llvm::Error::success());
  }

private:
  struct Allocation : InFlightAlloc {
    void finalize(OnFinalizedFunction done) override {
      done(FinalizedAlloc(orc::ExecutorAddr(kImageAddress)));
    }
    void abandon(OnAbandonedFunction done) override {
      done(llvm::Error::success());
    }
  };

  Image &image;
};

class ImageLinker : public jitlink::JITLinkContext {
public:
  ImageLinker(Image &image, ImageAllocator &allocator, StringRef entry,
              std::string &error)
      : JITLinkContext(nullptr), image(image), allocator(allocator),
        entry(entry), error(error) {}

  jitlink::JITLinkMemoryManager &getMemoryManager() override {
    return allocator;
  }
  void notifyFailed(llvm::Error cause) override {
    error = toString(std::move(cause));
  }
  llvm::Error notifyResolved(jitlink::LinkGraph &) override {
    return llvm::Error::success();
  }
  void notifyFinalized(
      jitlink::JITLinkMemoryManager::FinalizedAlloc memory) override {
    memory.release();
  }
  void lookup(
      const LookupMap &symbols,
      std::unique_ptr<jitlink::JITLinkAsyncLookupContinuation> next) override {
    jitlink::AsyncLookupResult found;
    for (const orc::SymbolStringPtr &name : llvm::make_first_range(symbols))
      found[name] = {orc::ExecutorAddr(kExternalAddress),
                     llvm::JITSymbolFlags::Exported};
    next->run(std::move(found));
  }
  llvm::Error modifyPassConfig(jitlink::LinkGraph &,
                               jitlink::PassConfiguration &passes) override {
    passes.PostFixupPasses.emplace_back([this](jitlink::LinkGraph &graph) {
      recordAddresses(graph);
      return llvm::Error::success();
    });
    return llvm::Error::success();
  }

private:
  void recordAddresses(jitlink::LinkGraph &graph);

  Image &image;
  ImageAllocator &allocator;
  StringRef entry;
  std::string &error;
};
} // namespace

void ImageAllocator::allocate(const jitlink::JITLinkDylib *,
                              jitlink::LinkGraph &graph,
                              OnAllocatedFunction onAllocated) {
  jitlink::BasicLayout layout(graph);
  uint64_t end = 0;
  image.writableOffset = UINT64_MAX;
  for (bool isWritable : {false, true}) {
    for (auto &[group, segment] : layout.segments()) {
      if (((group.getMemProt() & orc::MemProt::Write) != orc::MemProt::None) !=
          isWritable)
        continue;
      if (isWritable && image.writableOffset > end)
        image.writableOffset = end =
            llvm::alignTo(end, llvm::sys::Process::getPageSizeEstimate());
      end = llvm::alignTo(end, segment.Alignment);
      segment.Addr = orc::ExecutorAddr(kImageAddress + end);
      end += segment.ContentSize + segment.ZeroFillSize;
    }
  }
  image.writableOffset = std::min(image.writableOffset, end);
  image.bytes.resize(end);
  for (auto &[group, segment] : layout.segments())
    segment.WorkingMem =
        image.bytes.data() + (segment.Addr.getValue() - kImageAddress);
  if (llvm::Error error = layout.apply())
    return onAllocated(std::move(error));
  onAllocated(std::make_unique<Allocation>());
}

void ImageLinker::recordAddresses(jitlink::LinkGraph &graph) {
  auto getOffset = [](orc::ExecutorAddr address) {
    return address.getValue() - kImageAddress;
  };
  for (jitlink::Symbol *symbol : graph.defined_symbols())
    if (symbol->hasName() && *symbol->getName() == entry)
      image.entryOffset = getOffset(symbol->getAddress());
  for (jitlink::Block *block : graph.blocks()) {
    for (jitlink::Edge &edge : block->edges()) {
      // JITLink gives an absolute address this name on both x86-64 and AArch64.
      if (StringRef(graph.getEdgeKindName(edge.getKind())) != "Pointer64")
        continue;
      jitlink::Symbol &target = edge.getTarget();
      Image::Fixup &fixup = image.fixups.emplace_back();
      fixup = {getOffset(block->getFixupAddress(edge)), {}, edge.getAddend()};
      if (target.isExternal())
        fixup.symbol = *target.getName();
      else
        fixup.addend += static_cast<int64_t>(getOffset(target.getAddress()));
    }
  }
}

llvm::Expected<Image> ein::linkImage(StringRef object, StringRef symbol) {
  // A lookup that answers at once ends the link, and frees the graph, while
  // JITLink still holds names from this pool. The pool must therefore outlive
  // the graph.
  auto names = std::make_shared<orc::SymbolStringPool>();
  auto graph = jitlink::createLinkGraphFromObject({object, "einc"}, names);
  if (!graph)
    return graph.takeError();
  Image image;
  ImageAllocator allocator(image);
  std::string error;
  jitlink::link(std::move(*graph),
                std::make_unique<ImageLinker>(image, allocator, symbol, error));
  if (!error.empty())
    return llvm::createStringError("cannot link the code: " + error);
  return image;
}

/// Appends the bytes and fixups of a part to an image, and returns their
/// offset.
static uint64_t append(Image &image, const Image &part, uint64_t alignment) {
  uint64_t start = llvm::alignTo(image.bytes.size(), alignment);
  image.bytes.resize(start);
  image.bytes += part.bytes;
  for (Image::Fixup fixup : part.fixups) {
    fixup.offset += start;
    if (fixup.symbol.empty())
      fixup.addend += static_cast<int64_t>(start);
    image.fixups.push_back(std::move(fixup));
  }
  return start;
}

llvm::Expected<Image> ein::linkProgram(Artifact artifact, StringRef symbol) {
  llvm::Expected<Image> host = linkImage(artifact.object, symbol);
  if (!host)
    return host;
  // Kernels have no variables, and so can go before the code that launches
  // them. None of their constants is wider than a cache line.
  Image image;
  llvm::StringMap<uint64_t> entries;
  for (const LinkedKernel &kernel : artifact.kernels) {
    uint64_t start = append(image, kernel.image, kLineBytes);
    for (const std::string &name : kernel.symbols)
      entries[name] = start + kernel.image.entryOffset;
  }
  uint64_t start =
      append(image, *host, llvm::sys::Process::getPageSizeEstimate());
  for (Image::Fixup &fixup : image.fixups)
    if (auto entry = entries.find(fixup.symbol); entry != entries.end()) {
      fixup.symbol.clear();
      fixup.addend += static_cast<int64_t>(entry->second);
    }
  image.writableOffset = start + host->writableOffset;
  image.entryOffset = start + host->entryOffset;
  image.weights = std::move(artifact.weights);
  image.prepared = std::move(artifact.prepared);
  image.deferred = std::move(artifact.deferred);
  return image;
}
