//===- Signature.h - The types of a function, without MLIR ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_SIGNATURE_H
#define EINC_COMPILER_SIGNATURE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::ein {

enum class Element : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  F16,
  BF16,
  F32,
  F64,
  C64,
  C128
};

struct ElementInfo {
  Element element;
  /// As MLIR spells it.
  llvm::StringLiteral name;
  /// NumPy's `dtype.kind`.
  char kind;
  int64_t bytes;
  /// The C99 type that holds one.
  llvm::StringLiteral cType;
};

ArrayRef<ElementInfo> getElements();
inline const ElementInfo &getInfo(Element element) {
  return getElements()[static_cast<size_t>(element)];
}

using Sizes = SmallVector<int64_t, 6>;
/// Stands in `Sizes` for an extent that only a call tells.
constexpr int64_t kAnySize = -1;

/// The type of an argument or result. A scalar counts as a tensor of rank 0.
struct TensorSpec {
  Element element = Element::F32;
  Sizes shape;
  bool isRanked = true;
  /// As an imported model calls it. It may hold any bytes.
  std::string name = {};

  bool isStatic() const;
  bool admits(ArrayRef<int64_t> sizes) const;
  /// As MLIR spells it.
  std::string str() const;
};

struct Signature {
  std::string name;
  std::vector<TensorSpec> arguments, results;

  /// Fails, with what was expected and what came, unless the argument may have
  /// this type.
  llvm::Error checkArgument(size_t index, const TensorSpec &given) const;
  llvm::Error checkArgumentCount(size_t count) const;
};

/// The size of a static tensor. Fails if that is beyond `int64_t`.
llvm::Expected<int64_t> countBytes(const TensorSpec &type);

} // namespace mlir::ein

#endif // EINC_COMPILER_SIGNATURE_H
