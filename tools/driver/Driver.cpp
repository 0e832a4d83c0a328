//===- Driver.cpp - The wheel's tools in one executable -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tools share one copy of MLIR in this executable. The name that it is
// started under selects the tool.
//
//===----------------------------------------------------------------------===//

#include "Tools.h"

#include "llvm/Support/Path.h"

using namespace mlir::ein;

int main(int argc, char **argv) {
  llvm::StringRef name = llvm::sys::path::filename(argv[0]);
  if (name == "einc")
    return eincMain(argc, argv);
  withdrawEincCommands();
  return name == "my-opt" ? optMain(argc, argv) : compilerMain(argc, argv);
}
