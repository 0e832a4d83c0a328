//===- Element.h - The types of elements -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_ELEMENT_H
#define EINC_SUPPORT_ELEMENT_H

#include "Support/Ranges.h"

#include <string_view>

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

} // namespace mlir::ein

#endif // EINC_SUPPORT_ELEMENT_H
