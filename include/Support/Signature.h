//===- Signature.h - The types that an entry point takes --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_SIGNATURE_H
#define EINC_SUPPORT_SIGNATURE_H

#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// The integers of programs are signless. The unsigned ones at the end describe
/// arrays in memory, and `U8` also an ONNX model's `uint8` arguments and
/// results.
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
  C128,
  U8,
  U16,
  U32,
  U64
};

struct ElementInfo {
  Element element;
  /// The name that MLIR gives it.
  std::string_view name;
  /// NumPy's `dtype.kind`.
  char kind;
  int64_t bytes;
  /// The C99 type that holds one.
  std::string_view cType;
  /// The signless element with the same bits.
  Element signless;
  /// The element in which the prebuilt kernels compute with it.
  Element computed;
};

/// All elements, in the order of their enumeration.
ArrayRef<ElementInfo> getAllElements();
/// The elements that are types in a program's IR: all but the unsigned ones.
inline ArrayRef<ElementInfo> getElements() {
  return getAllElements().take_front(static_cast<size_t>(Element::U8));
}
inline const ElementInfo &getInfo(Element element) {
  return getAllElements()[static_cast<size_t>(element)];
}

using Sizes = std::vector<int64_t>;

/// Stands in `Sizes` for an extent that only a call tells.
constexpr int64_t kAnySize = -1;

/// The type of an argument or result. A scalar counts as a tensor of rank 0.
struct TensorSpec {
  Element element = Element::F32;
  Sizes shape;
  bool isRanked = true;
  /// The name that an imported model gives it, which may hold any bytes.
  std::string name = {};

  bool isStatic() const;
  bool admits(ArrayRef<int64_t> sizes) const;
  /// The type as MLIR spells it.
  std::string str() const;
};

struct Signature {
  std::string name;
  std::vector<TensorSpec> arguments, results;
  /// What the compiler had to say of the entry point, a line for each warning.
  std::string warnings = {};

  /// Fails, with what was expected and what came, unless the argument may have
  /// this type.
  MaybeError checkArgument(size_t index, const TensorSpec &given) const;
  MaybeError checkArgumentCount(size_t count) const;
};

/// The size of a static tensor. Fails if that is beyond `int64_t`.
Result<int64_t> countBytes(const TensorSpec &type);

} // namespace mlir::ein

#endif // EINC_SUPPORT_SIGNATURE_H
