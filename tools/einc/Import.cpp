//===- Import.cpp - einc import -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

static void import();
static Command command("import", "Translate an ONNX model to MLIR", import);
static cl::opt<std::string> model(cl::Positional, cl::Required,
                                  cl::desc("MODEL.onnx"), cl::sub(command));
static cl::list<std::string> shapes(cl::Positional, cl::desc("[SHAPE ...]"),
                                    cl::sub(command));
static cl::opt<std::string> output(
    "o",
    cl::desc("Where to save it, instead of printing it; .mlirbc is bytecode"),
    cl::value_desc("FILE.mlir"), cl::sub(command));

static void import() {
  if (StringRef(output).ends_with_insensitive(".onnx"))
    fail("the output is MLIR, so its name cannot end in .onnx", output);
  ModelInputs inputs;
  for (const std::string &text : shapes) {
    std::optional<Sizes> shape = parseShape(text);
    if (!shape)
      fail("'" + text + "' is no shape, such as 2x3");
    inputs.shapes.push_back(*shape);
  }
  Program program = check(Program::load(model, /*entry=*/"", inputs));
  auto write = [&](raw_ostream &os) {
    check(program.write(os, /*asBytecode=*/llvm::sys::path::extension(output) ==
                                ".mlirbc"));
  };
  if (output.empty() || output == "-")
    write(llvm::outs());
  else
    writeFiles({{output, write}});
}
