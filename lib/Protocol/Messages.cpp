//===- Messages.cpp - Between the runtime and the compiler ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Protocol/Messages.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ein;

namespace {
/// Writes values to bytes, or reads them back. Each record lists its fields
/// once, for both directions.
template <bool IsReading>
struct Coder {
  template <typename... Values>
  void operator()(Values &...values) {
    (code(values), ...);
  }

  void codeBytes(void *data, size_t size) {
    if constexpr (IsReading)
      input.remove_prefix(input.copy(static_cast<char *>(data), size));
    else
      output.append(static_cast<char *>(data), size);
  }

  template <typename Container>
  void codeSize(Container &container) {
    uint64_t size = container.size();
    code(size);
    if constexpr (IsReading)
      container.resize(size);
  }

  template <typename T, typename = std::enable_if_t<std::is_scalar_v<T>>>
  void code(T &value) {
    codeBytes(&value, sizeof(T));
  }
  void code(std::string &text) {
    codeSize(text);
    codeBytes(text.data(), text.size());
  }
  template <typename T>
  void code(std::vector<T> &values) {
    codeSize(values);
    for (T &value : values)
      code(value);
  }
  template <typename Pointer, typename Create>
  void codeOptional(Pointer &pointer, Create create) {
    bool exists = static_cast<bool>(pointer);
    code(exists);
    if (IsReading && exists)
      pointer = create();
    if (exists)
      code(const_cast<std::decay_t<decltype(*pointer)> &>(*pointer));
  }

  void code(std::pair<unsigned, unsigned> &x) { (*this)(x.first, x.second); }
  void code(Error &x) { (*this)(x.kind, x.message); }
  void code(TensorSpec &x) {
    (*this)(x.element, x.shape, x.isRanked, x.name, x.updates);
  }
  void code(Signature &x) {
    (*this)(x.name, x.arguments, x.results, x.warnings);
  }
  void code(StridedTensor::StridedAxis &x) { (*this)(x.label, x.stride); }
  void code(StridedTensor &x) { (*this)(x.element, x.axes); }
  void code(StoredTensor &x) {
    (*this)(x.name, x.path, x.offset, x.bytes, x.digest);
  }
  void code(Weight &x) {
    (*this)(x.symbol, x.tensor, x.packing.numbers, x.bytes);
  }
  void code(PreparedTensor &x) {
    (*this)(x.name, x.bytes, x.program, x.programDigest, x.arguments);
  }
  void code(ModelInputs &x) { (*this)(x.overridden, x.shapes); }
  void code(Source &x) {
    (*this)(x.name, x.entry, x.bytes, x.tensors, x.inputs);
  }
  void code(Image::Fixup &x) { (*this)(x.offset, x.symbol, x.addend); }
  void code(SlicedLabel &x) { (*this)(x.label, x.size); }
  void code(Contraction &x) {
    (*this)(x.element, x.extents, x.operands, x.result, x.order.path,
            x.order.slices, x.scaling, x.maxElements, x.semiring);
  }
  void code(CompileOptions &x) {
    (*this)(x.shapes, x.hints, x.cpu, x.caller, x.symbol, x.threads,
            x.memoryLimit, x.optimize, x.reassociate, x.precision, x.planSeed,
            x.settings);
  }
  void code(CompilerSettings &x) {
    (*this)(x.threads, x.kernelCache, x.build, x.defersKernels);
  }
  void code(DeferredKernel &x) { (*this)(x.symbols, x.cpu, x.bytecode); }
  void code(Image &x) {
    (*this)(x.writableOffset, x.entryOffset, x.fixups, x.weights, x.prepared,
            x.deferred, x.bytes);
  }
  void code(Request &x) {
    (*this)(x.kind, x.options, x.contraction, x.folder);
    codeOptional(x.source, [] { return std::make_shared<Source>(); });
  }
  void code(Reply &x) {
    codeOptional(x.error, [] { return Error(); });
    (*this)(x.signature, x.source, x.image);
  }

  std::string_view input;
  std::string output;
};
} // namespace

template <typename T>
static std::string encodeRecord(const T &record) {
  Coder</*IsReading=*/false> writer;
  writer.code(const_cast<T &>(record));
  return std::move(writer.output);
}

template <typename T>
static T decodeRecord(std::string_view bytes) {
  T record;
  Coder</*IsReading=*/true>{bytes, {}}.code(record);
  return record;
}

std::string ein::encode(const Contraction &contraction) {
  return encodeRecord(contraction);
}
std::string ein::encode(const Request &request) {
  return encodeRecord(request);
}
std::string ein::encode(const Reply &reply) { return encodeRecord(reply); }
Request ein::decodeRequest(std::string_view bytes) {
  return decodeRecord<Request>(bytes);
}
Reply ein::decodeReply(std::string_view bytes) {
  return decodeRecord<Reply>(bytes);
}
