//===- einc-prebuild.cpp - Compiles the first tier ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The build runs this once for each instruction set of the runtime.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Prebuild.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

namespace cl = llvm::cl;

static cl::opt<std::string> cpu(cl::Positional, cl::Required, cl::desc("CPU")),
    symbol(cl::Positional, cl::Required, cl::desc("SYMBOL")),
    output(cl::Positional, cl::Required, cl::desc("OUTPUT.o"));

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv, "Compiles the prebuilt kernels\n");
  llvm::ExitOnError check("einc-prebuild: ");
  std::string object = check(mlir::ein::compileKernelCatalog(cpu, symbol));
  check(llvm::writeToOutput(output, [&](llvm::raw_ostream &os) {
    os << object;
    return llvm::Error::success();
  }));
}
