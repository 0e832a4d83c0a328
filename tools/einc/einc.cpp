//===- einc.cpp - The compiler's command line -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Jit/Load.h"
#include "Platform/Files.h"
#include "Platform/Progress.h"
#include "Protocol/KernelCache.h"
#include "Runtime/Pool.h"
#include "Support/Precision.h"
#include "Tools.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

static std::vector<Command *> &getCommands() {
  static std::vector<Command *> commands;
  return commands;
}

Command::Command(StringRef name, StringRef summary, void (*run)())
    : cl::SubCommand(name, summary), run(run) {
  getCommands().push_back(this);
}

void tool::fail(const Twine &message, StringRef file) {
  std::string text = message.str();
  // The compiler's own errors come with their location.
  if (!StringRef(text).contains("error: "))
    llvm::errs() << (file.empty() ? "einc" : file) << ": error: ";
  llvm::errs() << text << "\n";
  std::exit(1);
}

ProgramFlags::ProgramFlags(Command &command, StringRef what)
    : file(cl::Positional, cl::Required, cl::desc(what), cl::sub(command)),
      entry("entry",
            cl::desc(
                "Function to compile (default: main, or the only public one)"),
            cl::value_desc("name"), cl::sub(command)),
      threads("threads",
              cl::desc("Threads to use (default: EINC_NUM_THREADS, "
                       "OMP_NUM_THREADS or all cores)"),
              cl::value_desc("n"), cl::sub(command)),
      memoryLimit(
          "memory-limit",
          cl::desc("Size that an einsum's intermediates should stay within"),
          cl::value_desc("bytes"), cl::sub(command)),
      cpu("cpu", cl::desc("CPU to generate code for, by LLVM's name"),
          cl::value_desc("name"), cl::init("native"), cl::sub(command)),
      precision("precision",
                cl::desc("What products of f32 round their factors to: f32 "
                         "(default) or bf16"),
                cl::value_desc("type"), cl::init("f32"), cl::sub(command)),
      noOptimize("no-optimize", cl::desc("Do not fold, cancel copies or fuse"),
                 cl::sub(command)),
      noReassociate("no-reassociate",
                    cl::desc("Do not merge einsums, move factors out of sums "
                             "or use Winograd's transform"),
                    cl::sub(command)),
      planSeed("plan-seed", cl::desc("Use random valid plans, for testing"),
               cl::Hidden, cl::sub(command)) {}

CallFlags::CallFlags(Command &command, StringRef what)
    : ProgramFlags(command, what),
      noSpecialize("no-specialize", cl::desc("Keep dynamic extents dynamic"),
                   cl::sub(command)) {}

CompileOptions ProgramFlags::getOptions() const {
  if (threads.getNumOccurrences() &&
      (threads == 0 || threads > EINC_MAX_THREADS))
    fail("--threads must be from 1 to " + Twine(int(EINC_MAX_THREADS)));
  CompileOptions options;
  options.threads = threads ? threads : eincGetDefaultThreads();
  options.memoryLimit = memoryLimit;
  options.cpu = cpu;
  options.optimize = !noOptimize;
  options.reassociate = !noReassociate;
  options.precision = check(parsePrecision(precision.getValue()));
  options.planSeed = planSeed;
  enableKernelCache(options.settings,
                    describeCompiler(llvm::sys::fs::getMainExecutable(
                        /*argv0=*/nullptr, /*MainExecAddr=*/nullptr)));
  return options;
}

Artifact tool::compileVisibly(const Program &program,
                              const CompileOptions &options, Threads threads) {
  Artifact artifact = check([&] {
    ProgressLine progress("compiling " +
                          program.getSource().getBufferIdentifier().str());
    return program.compile(
        options, threads, [&](StringRef stage) { progress.setStage(stage); },
        getLocalPreparer());
  }());
  llvm::errs() << artifact.signature.warnings;
  return artifact;
}

std::shared_ptr<const Executable>
tool::compileHere(const Program &program, const CompileOptions &options) {
  return check(loadHere(compileVisibly(program, options, Threads::Imported),
                        options.symbol));
}

SmallVector<EincBuffer> tool::getBuffers(MutableArrayRef<Array> arrays) {
  SmallVector<EincBuffer> buffers;
  for (Array &array : arrays)
    buffers.push_back({array.memory.data(), array.type.shape.data()});
  return buffers;
}

std::vector<Array> tool::call(const Executable &code,
                              MutableArrayRef<Array> arguments,
                              unsigned threads, StringRef file) {
  std::vector<Array> results;
  auto allocate = [&](const std::vector<Sizes> &shapes, EincBuffer *buffers) {
    for (auto [index, shape] : llvm::enumerate(shapes)) {
      TensorSpec type = code.getSignature().results[index];
      type.shape = shape;
      results.push_back(check(Array::allocate(type), file));
      buffers[index].data = results.back().memory.data();
    }
    return MaybeError();
  };
  check(code.call(getBuffers(arguments).data(), allocate, {threads}), file);
  return results;
}

void RepeatedCall::operator()(const Executable &code) {
  // The results are used again, unless other code has rounded its way to other
  // shapes.
  auto reuse = [&](const std::vector<Sizes> &shapes, EincBuffer *buffers) {
    for (auto [index, result] : llvm::enumerate(results)) {
      if (result.type.shape != shapes[index]) {
        result.type.shape = shapes[index];
        result = check(Array::allocate(result.type), file);
      }
      buffers[index].data = result.memory.data();
    }
    return MaybeError();
  };
  if (results.empty())
    results = call(code, arguments, threads, file);
  check(code.call(getBuffers(arguments).data(), reuse, {threads}), file);
}

/// LLVM's shared library registers a few options with every subcommand.
static void hideForeignOptions() {
  for (auto &entry : cl::getRegisteredOptions())
    if (entry.second->ArgStr != "help" && entry.second->ArgStr != "version")
      entry.second->setHiddenFlag(cl::ReallyHidden);
}

static void finishPrinting() {
  llvm::outs().flush();
  if (std::error_code code = llvm::outs().error()) {
    llvm::outs().clear_error();
    fail("cannot print the results: " + code.message());
  }
}

void mlir::ein::withdrawEincCommands() {
  for (Command *command : getCommands())
    command->unregisterSubCommand();
}

int mlir::ein::eincMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  surviveFileSizeLimit();
  hideForeignOptions();
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "einc " EINC_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles and runs tensor programs\n");
  for (Command *command : getCommands()) {
    if (*command) {
      command->run();
      finishPrinting();
      return 0;
    }
  }
  cl::PrintHelpMessage();
  return 1;
}
