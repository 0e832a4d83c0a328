//===- Commands.h - What einc's commands share ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TOOLS_EINC_COMMANDS_H
#define EINC_TOOLS_EINC_COMMANDS_H

#include "Compiler/Array.h"
#include "Compiler/Program.h"
#include "Runtime/Executable.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::ein::tool {

namespace cl = llvm::cl;

/// A subcommand. Each is a global object in a file of its own.
struct Command : cl::SubCommand {
  Command(StringRef name, StringRef summary, void (*run)());

  using cl::SubCommand::unregisterSubCommand;

  void (*run)();
};

/// Reports the error, as one of the file if it is given, and exits with 1.
[[noreturn]] void fail(const Twine &message, StringRef file = "");

inline void check(llvm::Error error, StringRef file = "") {
  if (error)
    fail(toString(std::move(error)), file);
}

template <typename T>
T check(llvm::Expected<T> value, StringRef file = "") {
  check(value.takeError(), file);
  return std::move(*value);
}

inline void check(const MaybeError &error, StringRef file = "") {
  if (error)
    fail(error->message, file);
}

template <typename T>
T check(Result<T> value, StringRef file = "") {
  if (!value)
    fail(value.getError().message, file);
  return std::move(*value);
}

/// The flags that choose a program and how it is compiled.
struct ProgramFlags {
  explicit ProgramFlags(Command &command, StringRef what = "FILE");

  /// The inputs, which are as `getInputs` takes them, tell an ONNX model the
  /// shapes of its arguments.
  Program load(ArrayRef<std::string> inputs) const;
  /// With the flags' thread count, or else the default one.
  CompileOptions getOptions() const;

  cl::opt<std::string> file, entry;
  cl::opt<unsigned> threads;
  cl::opt<uint64_t> memoryLimit;
  cl::opt<std::string> cpu, precision;
  cl::opt<bool> noOptimize, noReassociate;
  cl::opt<uint64_t> planSeed;
};

/// The flags of a program that is compiled for given arguments.
struct CallFlags : ProgramFlags {
  explicit CallFlags(Command &command, StringRef what = "FILE");

  cl::opt<bool> noSpecialize;
};

/// The signature as the command line sees it. A model's random state is no
/// input there.
Signature withoutRandomState(Signature signature);
/// Reads or makes an array for each argument. An input is a `.npy` file, or, if
/// `allowShapes`, a shape such as `2x3` to be filled with random values.
std::vector<Array> getInputs(const Signature &signature,
                             ArrayRef<std::string> inputs, bool allowShapes);
/// Like `getInputs`, but gives only the shapes.
std::vector<Sizes> getInputShapes(const Signature &signature,
                                  ArrayRef<std::string> inputs);
std::optional<Sizes> parseShape(StringRef text);

/// Makes the options fit arguments of these shapes, or only of their ranks.
void specialize(CompileOptions &options, const Signature &signature,
                ArrayRef<Sizes> shapes, bool onExtents);
std::vector<Sizes> getShapes(ArrayRef<Array> arrays);
/// Compiles with progress on a terminal, and prints any warnings.
Artifact compileVisibly(const Program &program, const CompileOptions &options,
                        Threads threads);

/// Compiles and loads, unless this machine cannot run the code.
std::shared_ptr<const Executable> compileHere(const Program &program,
                                              const CompileOptions &options);

SmallVector<EincBuffer> getBuffers(MutableArrayRef<Array> arrays);
/// Allocates the results of a call, and runs it. Errors are those of `file`.
std::vector<Array> call(const Executable &code,
                        MutableArrayRef<Array> arguments, unsigned threads,
                        StringRef file);

/// Calls programs again and again, with the same arguments and results.
class RepeatedCall {
public:
  RepeatedCall(std::vector<Array> arguments, unsigned threads, StringRef file)
      : arguments(std::move(arguments)), threads(threads), file(file) {}
  void operator()(const Executable &code);

  std::vector<Array> arguments, results;

private:
  unsigned threads;
  StringRef file;
};

struct OutputFile {
  std::string path;
  std::function<void(raw_ostream &)> write;
  bool isExecutable = false;
};

/// Replaces no file until all are written in full.
void writeFiles(ArrayRef<OutputFile> files);

} // namespace mlir::ein::tool

#endif // EINC_TOOLS_EINC_COMMANDS_H
