//===- Signs.h - Integers with a sign ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Programs compute on signless integers, as the arith dialect does. Only their
// entry points tell unsigned ones apart.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_SIGNS_H
#define EINC_DIALECT_EIN_SIGNS_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::ein {

/// Marks an argument or a result whose signless integers count as unsigned.
constexpr llvm::StringLiteral kUnsignedAttrName = "einc.unsigned";
/// The name of that attribute in the files of release 0.2.
constexpr llvm::StringLiteral kOldUnsignedAttrName = "onnx.unsigned";

/// Returns the signless type of an integer's width, and any other type as it
/// is.
inline Type dropSign(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? Type(IntegerType::get(type.getContext(), integer.getWidth()))
                 : type;
}

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_SIGNS_H
