//===- Messages.h - Between the runtime and the compiler --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The runtime runs the compiler as a child process. It sends requests over a
// socket, and keeps the replies in its disk cache. Both sides come from one
// build, so the encoding is private and has no version.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PROTOCOL_MESSAGES_H
#define EINC_PROTOCOL_MESSAGES_H

#include "Algebra/Contraction.h"
#include "Protocol/Signature.h"
#include "Support/ModelInputs.h"
#include "Weights/PreparedTensors.h"

#include <memory>

namespace mlir::ein {

/// How the compiler goes about its work. No result depends on it.
struct CompilerSettings {
  /// The threads that compile kernels, or 0 for one on each core.
  unsigned threads = 0;
  /// The folder that keeps the code of single kernels, or an empty string.
  std::string kernelCache = {};
  /// Text that differs between builds of the compiler, for the keys of that
  /// cache.
  std::string build = {};
  /// Whether kernels that seldom run may be left for the loader to ask for.
  bool defersKernels = false;
};

struct CompileOptions {
  /// For each argument, a shape that is sharper than the declared one. May be
  /// empty.
  std::vector<Sizes> shapes;
  /// For each argument, the sizes that dynamic extents are tuned for. May be
  /// empty.
  std::vector<Sizes> hints;
  /// The text of the machine to compile for.
  std::string cpu = "native";
  /// The text of the machine that will run the code, as the process that asks
  /// for it sees that. It is empty if that process is the compiler's own.
  std::string caller = {};
  std::string symbol = "einc_entry";
  /// The threads to plan for, or 0 to ask at run time.
  unsigned threads = 0;
  uint64_t memoryLimit = 0;
  bool optimize = true, reassociate = true;
  /// The element to which products of `f32` round their factors.
  Element precision = Element::F32;
  /// Unless it is 0, gives each kernel a random valid plan, for testing.
  uint64_t planSeed = 0;
  /// The name of a file beside a library that holds its weights. Without one,
  /// the library holds them itself.
  std::string weightFile = {};
  CompilerSettings settings = {};
};

/// A kernel that is compiled only if a call comes to need it.
struct DeferredKernel {
  /// The names by which the image's fixups refer to it.
  std::vector<std::string> symbols;
  /// The machine and the source of a `CompileKernel` request.
  std::string cpu, bytecode;
};

/// Linked machine code that runs at any address that starts a page.
struct Image {
  /// A pointer within the image, which the loader sets to an address plus the
  /// addend: that of the named function, weight or deferred kernel or, without
  /// a name, the image's own.
  struct Fixup {
    uint64_t offset;
    std::string symbol;
    int64_t addend;
  };

  /// Code and constants, and from `writableOffset` on the variables.
  std::string bytes;
  uint64_t writableOffset = 0;
  /// The offset of the `EincEntry`.
  uint64_t entryOffset = 0;
  std::vector<Fixup> fixups;
  std::vector<Weight> weights;
  std::vector<PreparedTensor> prepared;
  std::vector<DeferredKernel> deferred;
};

/// A program's text or bytecode. Errors call it by its name.
struct Source {
  std::string name, entry, bytes;
  /// Weights that the IR names but does not hold. Their bytes stay in the
  /// model's files, and the compiler needs only their names.
  std::vector<StoredTensor> tensors = {};
  /// Matters only for an ONNX model that is yet to be imported.
  ModelInputs inputs = {};
};

/// What the runtime asks of the compiler.
enum class RequestKind : uint8_t {
  /// Replies with the signature of the source. An ONNX model or a list of
  /// operations is imported, and the reply then has its source too.
  Parse,
  /// Reads the file that the source names, relative to `folder`, and replies
  /// with its signature and its source. An ONNX model is imported.
  Load,
  /// Replies with a source that holds the data of the stored tensors. That
  /// data ends the request's message, one tensor after another.
  Export,
  /// These reply with an image and its signature.
  CompileSource,
  CompileContraction,
  /// Replies with an image whose entry is a `DeferredKernel`.
  CompileKernel,
  /// Replies with the source as MLIR's text.
  Print,
};

struct Request {
  RequestKind kind = RequestKind::Parse;
  std::shared_ptr<const Source> source = {};
  CompileOptions options = {};
  Contraction contraction = {};
  std::string folder = {};

  // The fields below stay in the runtime.

  /// Where the data of the stored tensors comes from.
  std::shared_ptr<const TensorFiles> files = {};
  /// Whether other code does the same job, so that a compiler which takes too
  /// long is stopped.
  bool hasDeadline = false;
};

struct Reply {
  MaybeError error;
  Signature signature = {};
  Source source = {};
  Image image = {};
};

std::string encode(const Contraction &contraction);
std::string encode(const Request &request);
std::string encode(const Reply &reply);
/// These trust the bytes to come from `encode`.
Request decodeRequest(std::string_view bytes);
Reply decodeReply(std::string_view bytes);

} // namespace mlir::ein

#endif // EINC_PROTOCOL_MESSAGES_H
