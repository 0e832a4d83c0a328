//===- my-opt.cpp - The optimizer driver ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/AffineText.h"
#include "Compiler/Pipeline.h"
#include "Tools.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static LogicalResult report(const Twine &message) {
  llvm::errs() << message << "\n";
  return failure();
}

/// Runs upstream's driver on a file, unless its parser would misread that.
static LogicalResult run(StringRef inputName, StringRef outputName,
                         DialectRegistry &registry) {
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> input =
      config.shouldShowDialects() || config.shouldListPasses()
          ? llvm::MemoryBuffer::getMemBuffer("")
          : openInputFile(inputName, &message);
  if (!input)
    return report(message);
  if (llvm::Error error = ein::checkAffineText(*input))
    return report(toString(std::move(error)));
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputName, &message);
  if (!output)
    return report(message);
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return failure();
  output->keep();
  return success();
}

int ein::optMain(int argc, char **argv) {
  registerAllPasses();
  registerPasses();
  DialectRegistry registry;
  registerDialects(registry);
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Einc's optimizer driver\n", registry);
  llvm::InitLLVM init(argc, argv);
  return asMainReturnCode(run(input, output, registry));
}
