//===- Run.cpp - einc run -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Npy.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

static void run();
static Command command("run", "Compile a program and run it on .npy files",
                       run);
static CallFlags flags(command);
static cl::list<std::string> inputs(cl::Positional, cl::desc("[IN.npy ...]"),
                                    cl::sub(command));
static cl::list<std::string>
    outputs("o",
            cl::desc("Where to save the next result, instead of printing it"),
            cl::value_desc("OUT.npy"), cl::sub(command));

static void printFloat(const llvm::fltSemantics &semantics,
                       const llvm::APInt &bits, const char *format = "%.*g") {
  int digits = bits.getBitWidth() > 32 ? 15 : bits.getBitWidth() > 16 ? 7 : 4;
  llvm::outs() << llvm::format(
      format, digits, llvm::APFloat(semantics, bits).convertToDouble());
}

static void printElement(const ElementInfo &info, const char *bytes) {
  using llvm::APFloat;
  unsigned wordBytes = info.kind == 'c' ? info.bytes / 2 : info.bytes;
  auto load = [&](const char *word) {
    llvm::APInt bits(8 * wordBytes, 0);
    llvm::LoadIntFromMemory(bits, reinterpret_cast<const uint8_t *>(word),
                            wordBytes);
    return bits;
  };
  const llvm::fltSemantics &semantics = wordBytes == 8   ? APFloat::IEEEdouble()
                                        : wordBytes == 4 ? APFloat::IEEEsingle()
                                        : info.element == Element::F16
                                            ? APFloat::IEEEhalf()
                                            : APFloat::BFloat();
  if (info.kind == 'b')
    llvm::outs() << (*bytes ? "true" : "false");
  else if (info.kind == 'i' || info.kind == 'u')
    load(bytes).print(llvm::outs(), /*isSigned=*/info.kind == 'i');
  else
    printFloat(semantics, load(bytes));
  if (info.kind == 'c')
    printFloat(semantics, load(bytes + wordBytes), "%+.*gj");
}

/// Like NumPy, leaves out the middle of each axis of a large tensor.
static void printBlock(const Array &array, size_t axis, const char *first,
                       int64_t bytes) {
  constexpr int64_t kMaxElements = 1000, kEdge = 3;
  const ElementInfo &info = getInfo(array.type.element);
  const Sizes &shape = array.type.shape;
  if (axis == shape.size())
    return printElement(info, first);
  bool abridges = array.memory.size() > kMaxElements * info.bytes &&
                  shape[axis] > 2 * kEdge;
  std::string separator =
      axis + 1 == shape.size() ? ", " : ",\n" + std::string(axis + 1, ' ');
  llvm::outs() << "[";
  for (int64_t index = 0; index < shape[axis] && bytes > 0; ++index) {
    if (index > 0)
      llvm::outs() << separator;
    if (abridges && index == kEdge) {
      llvm::outs() << "..." << separator;
      index = shape[axis] - kEdge;
    }
    printBlock(array, axis + 1, first + index * (bytes / shape[axis]),
               bytes / shape[axis]);
  }
  llvm::outs() << "]";
}

static void run() {
  Program program = flags.load(inputs);
  const Signature &signature = program.getSignature();
  if (!outputs.empty() && outputs.size() != signature.results.size())
    fail("expected an -o for each of the " + Twine(signature.results.size()) +
             " results of @" + signature.name + ", but got " +
             Twine(outputs.size()),
         flags.file);
  check(withoutRandomState(signature).checkArgumentCount(inputs.size()),
        flags.file);
  std::vector<Array> arguments =
      getInputs(signature, inputs, /*allowShapes=*/false);
  CompileOptions options = flags.getOptions();
  specialize(options, signature, getShapes(arguments), !flags.noSpecialize);
  std::vector<Array> results = call(*compileHere(program, options), arguments,
                                    options.threads, flags.file);

  std::vector<OutputFile> files;
  for (auto [path, result] : llvm::zip(outputs, results))
    files.push_back(
        {path, [array = &result](raw_ostream &os) { writeNpy(os, *array); }});
  writeFiles(files);
  for (const Array &result : ArrayRef(results).drop_front(files.size())) {
    llvm::outs() << result.type.str() << "\n";
    printBlock(result, 0, result.memory.data(), result.memory.size());
    llvm::outs() << "\n";
  }
}
