//===- Function.h - Programs, compiled by a child process -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_FUNCTION_H
#define EINC_RUNTIME_FUNCTION_H

#include "Runtime/Executable.h"
#include "Runtime/Settings.h"

namespace mlir::ein {

/// A valid program with a chosen entry point.
struct ParsedProgram {
  /// Takes MLIR text or bytecode, or an ONNX model. Without an entry, that is
  /// `main` or the only public function.
  static Result<ParsedProgram> parse(Source source, Interrupt interrupt);
  /// The same for a file.
  static Result<ParsedProgram> load(std::string path, std::string entry,
                                    Interrupt interrupt,
                                    ModelInputs inputs = {});

  /// Returns the source with the data of its stored tensors included.
  Result<std::string> getWholeSource(Interrupt interrupt) const;
  /// Returns the program as MLIR's text. It must have no stored tensors.
  Result<std::string> print(Interrupt interrupt) const;

  std::shared_ptr<const Source> source;
  Signature signature;
  /// Null unless the source has stored tensors.
  std::shared_ptr<const TensorFiles> files = {};
};

/// Under which compile policies the hot shapes of a program get their own code.
enum class Specialization : uint8_t {
  Never,
  InBackground,
  /// Also under `wait`, unless the source is so large that calls would wait for
  /// seconds.
  Automatic,
  Always,
};

/// A program and its compiled versions. Threads may share it.
class Function {
public:
  /// Each call gives its own limit on threads. Unless
  /// `options.threads` is 0, it promises that all calls give that limit.
  Function(ParsedProgram program, CompileOptions options,
           Specialization specialization);
  ~Function();

  /// Waits for the code that serves all shapes, and returns its signature.
  /// After an error of the kind `NeedsShapes`, calls still work, but each new
  /// shape waits for its own code.
  Result<Signature> compile(unsigned threads, Interrupt interrupt);

  /// The arguments of a call, and their shapes.
  struct Arguments {
    const EincBuffer *buffers;
    const std::vector<Sizes> &shapes;
    unsigned threads;
  };
  /// Checks the arguments, and gives the shape of each result.
  Result<std::vector<Sizes>> query(const Arguments &arguments,
                                   Interrupt interrupt);
  /// Fills the results, which must have those shapes. One may be the buffer
  /// of the argument that it updates, and any other overlap is an error.
  MaybeError run(const Arguments &arguments, const EincBuffer *results,
                 Interrupt interrupt);
  /// Fills the results, which it asks for once it knows their shapes. Unlike a
  /// query and a run, this computes nothing twice.
  MaybeError call(const Arguments &arguments, AllocateResults allocate,
                  Interrupt interrupt);

private:
  struct GeneralCode;
  struct Versions;

  Request describe(const std::vector<Sizes> &shapes, unsigned threads) const;
  Result<std::shared_ptr<const GeneralCode>>
  getGeneral(const std::vector<Sizes> &shapes, unsigned threads,
             Interrupt interrupt);
  /// Has `use` make a call on the code that suits its arguments.
  MaybeError dispatch(const Arguments &arguments, Interrupt interrupt,
                      llvm::function_ref<MaybeError(const Executable &)> use);

  ParsedProgram program;
  CompileOptions options;
  Specialization specialization;
  std::unique_ptr<Versions> versions;
};

} // namespace mlir::ein

#endif // EINC_RUNTIME_FUNCTION_H
