//===- Executable.cpp - Compiled code in this process ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Executable.h"
#include "Codegen/Target.h"
#include "Compiler/ThreadPool.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

using namespace mlir;
using namespace mlir::ein;
namespace orc = llvm::orc;

Executable::~Executable() = default;

/// Generated code asks for OpenMP. Our own pool stands in, because it survives
/// `fork` and cannot clash with the OpenMP runtime of another library.
static llvm::Error defineRuntime(orc::LLJIT &jit) {
  orc::JITDylib &library = jit.getMainJITDylib();
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto generator = orc::DynamicLibrarySearchGenerator::Load(name, '\0');
    if (!generator)
      return generator.takeError();
    library.addGenerator(std::move(*generator));
  }
  auto define = [](auto *function) {
    return orc::ExecutorSymbolDef(orc::ExecutorAddr::fromPtr(function),
                                  llvm::JITSymbolFlags::Exported);
  };
  return library.define(orc::absoluteSymbols(
      {{jit.mangleAndIntern("GOMP_parallel"), define(runInParallel)},
       {jit.mangleAndIntern("omp_get_max_threads"),
        define(getDefaultThreads)}}));
}

llvm::Expected<std::shared_ptr<Executable>>
Executable::load(const Artifact &artifact) {
  // Registers LLVM's backends.
  llvm::cantFail(Target::get("native"));
  // The default would link on other threads, which a fork leaves behind.
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  auto jit = orc::LLJITBuilder()
                 .setExecutorProcessControl(std::move(*process))
                 .setPlatformSetUp(orc::setUpInactivePlatform)
                 .create();
  if (!jit)
    return jit.takeError();
  auto linkErrors = std::make_shared<std::string>();
  (*jit)->getExecutionSession().setErrorReporter(
      [linkErrors](llvm::Error error) {
        *linkErrors += toString(std::move(error));
      });
  if (llvm::Error error = defineRuntime(**jit))
    return error;
  if (llvm::Error error = (*jit)->addObjectFile(
          llvm::MemoryBuffer::getMemBufferCopy(artifact.object)))
    return error;
  auto address = (*jit)->lookup(CompileOptions().symbol);
  if (!address) {
    std::string cause = toString(address.takeError());
    return llvm::createStringError("cannot link @" + artifact.signature.name +
                                   ": " +
                                   (linkErrors->empty() ? cause : *linkErrors));
  }
  std::shared_ptr<Executable> executable(new Executable);
  executable->signature = artifact.signature;
  executable->jit = std::move(*jit);
  executable->entry = address->toPtr<EincEntry *>();
  return executable;
}

/// Leaves the message alone, because clearing it would show in a tiny call.
static void prepare(EincCall &call, bool isQuery, unsigned threads) {
  call.query = isQuery;
  call.threads = threads;
  call.workspace = nullptr;
  call.workspace_bytes = 0;
}

llvm::Expected<int64_t> Executable::query(ArrayRef<EincBuffer> arguments,
                                          ArrayRef<EincBuffer> results) const {
  EincCall call;
  prepare(call, /*isQuery=*/true, /*threads=*/0);
  if (entry(arguments.data(), results.data(), &call) != 0)
    return llvm::createStringError(Twine(call.message));
  return call.workspace_bytes;
}

llvm::Error Executable::run(ArrayRef<EincBuffer> arguments,
                            ArrayRef<EincBuffer> results,
                            int64_t workspaceBytes, unsigned threads) const {
  // Fresh pages cost as much as a memory-bound kernel, so each thread keeps its
  // workspace, up to this size.
  constexpr int64_t kMaxKeptBytes = 256 << 20;
  thread_local Memory workspace;
  if (workspace.size() < workspaceBytes) {
    workspace = {};
    // If this fails, so does the call's own attempt, whose error has a
    // location.
    workspace = llvm::expectedToOptional(Memory::allocate(workspaceBytes))
                    .value_or(Memory());
  }
  EincCall call;
  prepare(call, /*isQuery=*/false, threads);
  call.workspace = workspace.data();
  call.workspace_bytes = workspace.size();
  int status = entry(arguments.data(), results.data(), &call);
  if (workspace.size() > kMaxKeptBytes)
    workspace = {};
  return status == 0 ? llvm::Error::success()
                     : llvm::createStringError(Twine(call.message));
}

SmallVector<EincBuffer> ein::getBuffers(MutableArrayRef<Array> arrays) {
  SmallVector<EincBuffer> buffers;
  for (Array &array : arrays)
    buffers.push_back({array.memory.data(), array.type.shape.data()});
  return buffers;
}

llvm::Expected<std::vector<Array>>
Executable::call(MutableArrayRef<Array> arguments, unsigned threads) const {
  std::vector<Array> results;
  for (const TensorSpec &type : signature.results)
    results.push_back({type, {}});
  llvm::Expected<int64_t> workspaceBytes =
      query(getBuffers(arguments), getBuffers(results));
  if (!workspaceBytes)
    return workspaceBytes.takeError();
  for (Array &result : results)
    if (llvm::Error error = Array::allocate(result.type).moveInto(result))
      return error;
  if (llvm::Error error = run(getBuffers(arguments), getBuffers(results),
                              *workspaceBytes, threads))
    return error;
  return results;
}
