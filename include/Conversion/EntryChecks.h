//===- EntryChecks.h - What an entry point checks ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_ENTRYCHECKS_H
#define EINC_CONVERSION_ENTRYCHECKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ein {

/// Marks an entry point that does not check whether its results overlap other
/// buffers. Its caller must see to that.
constexpr llvm::StringLiteral kUncheckedOverlapAttrName =
    "einrt.unchecked_overlap";

} // namespace mlir::ein

#endif // EINC_CONVERSION_ENTRYCHECKS_H
