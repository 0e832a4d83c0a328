//===- Tools.h - Where each tool starts -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TOOLS_DRIVER_TOOLS_H
#define EINC_TOOLS_DRIVER_TOOLS_H

namespace mlir::ein {

int compilerMain(int argc, char **argv);
int eincMain(int argc, char **argv);
int languageServerMain(int argc, char **argv);
int optMain(int argc, char **argv);

/// Takes the commands of `einc` out of the option parser, for another tool in
/// the same executable.
void withdrawEincCommands();

} // namespace mlir::ein

#endif // EINC_TOOLS_DRIVER_TOOLS_H
