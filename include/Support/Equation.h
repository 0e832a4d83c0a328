//===- Equation.h - Einsum equations --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_EQUATION_H
#define EINC_SUPPORT_EQUATION_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::ein {

/// A letter's code point, or a negative number: -1 is the last axis under an
/// ellipsis, -2 the one before it, and so on.
using Label = int32_t;
using Labels = SmallVector<Label>;

/// An equation with one label for each axis of its operands and its result.
struct Equation {
  SmallVector<Labels> inputs;
  Labels output;

  /// Checks all that can be checked without knowing the operands' ranks.
  static llvm::Error check(StringRef text, size_t numOperands);

  /// Expands ellipses and an implicit output for operands of these ranks.
  static llvm::Expected<Equation> parse(StringRef text,
                                        ArrayRef<int64_t> ranks);

  /// The output's labels, then the summed ones in order of appearance.
  Labels getLabels() const;

  /// A label that the equation does not use.
  Label getUnusedLabel() const;

  /// Explicit text. Letters are kept, and other labels get unused letters.
  std::string str() const;
};

/// How a message names a label: `'i'`, or `'...'`.
std::string describeLabel(Label label);

} // namespace mlir::ein

#endif // EINC_SUPPORT_EQUATION_H
