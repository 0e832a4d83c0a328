//===- Header.h - The C header of a compiled library ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_HEADER_H
#define EINC_COMPILER_HEADER_H

#include "Protocol/Signature.h"

namespace mlir::ein {

/// Replaces whatever may not stand in a C identifier.
std::string makeIdentifier(StringRef name);

/// Declares `<name>_entry`, and typed wrappers `<name>_query` and `<name>_run`.
void writeHeader(raw_ostream &os, const Signature &signature, StringRef name);

} // namespace mlir::ein

#endif // EINC_COMPILER_HEADER_H
