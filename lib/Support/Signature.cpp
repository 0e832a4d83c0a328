//===- Signature.cpp - The types that an entry point takes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Signature.h"

using namespace mlir;
using namespace mlir::ein;

ArrayRef<ElementInfo> ein::getAllElements() {
  using E = Element;
  static constexpr ElementInfo kElements[] = {
      {E::I1, "i1", 'b', 1, "uint8_t", E::I1, E::I1},
      {E::I8, "i8", 'i', 1, "int8_t", E::I8, E::I32},
      {E::I16, "i16", 'i', 2, "int16_t", E::I16, E::I32},
      {E::I32, "i32", 'i', 4, "int32_t", E::I32, E::I32},
      {E::I64, "i64", 'i', 8, "int64_t", E::I64, E::I64},
      {E::F16, "f16", 'f', 2, "uint16_t", E::F16, E::F32},
      {E::BF16, "bf16", 'V', 2, "uint16_t", E::BF16, E::F32},
      {E::F32, "f32", 'f', 4, "float", E::F32, E::F32},
      {E::F64, "f64", 'f', 8, "double", E::F64, E::F64},
      {E::C64, "complex<f32>", 'c', 8, "float _Complex", E::C64, E::C64},
      {E::C128, "complex<f64>", 'c', 16, "double _Complex", E::C128, E::C128},
      {E::U8, "ui8", 'u', 1, "uint8_t", E::I8, E::I32},
      {E::U16, "ui16", 'u', 2, "uint16_t", E::I16, E::I32},
      {E::U32, "ui32", 'u', 4, "uint32_t", E::I32, E::I32},
      {E::U64, "ui64", 'u', 8, "uint64_t", E::I64, E::I64}};
  return kElements;
}

bool TensorSpec::isStatic() const {
  return isRanked && !llvm::is_contained(shape, kAnySize);
}

bool TensorSpec::admits(ArrayRef<int64_t> sizes) const {
  if (llvm::any_of(sizes, [](int64_t size) { return size < kAnySize; }))
    return false;
  return !isRanked ||
         llvm::equal(shape, sizes, [](int64_t declared, int64_t given) {
           return declared == kAnySize || declared == given;
         });
}

std::string TensorSpec::str() const {
  std::string text = isRanked ? "tensor<" : "tensor<*x";
  for (int64_t size : shape)
    text += (size == kAnySize ? "?" : std::to_string(size)) + "x";
  return text.append(getInfo(element).name) + ">";
}

MaybeError Signature::checkArgument(size_t index,
                                    const TensorSpec &given) const {
  const TensorSpec &wanted = arguments[index];
  // A model's bytes are signed or not. MLIR's integers are signless, and take
  // both.
  bool isStrict = !wanted.name.empty() && getInfo(wanted.element).bytes == 1;
  if (wanted.element ==
          (isStrict ? given.element : getInfo(given.element).signless) &&
      wanted.admits(given.shape))
    return std::nullopt;
  return invalid("argument ", index,
                 wanted.name.empty() ? "" : " ('" + wanted.name + "')", " of @",
                 name, " must be a ", wanted.str(), ", but is a ", given.str());
}

MaybeError Signature::checkArgumentCount(size_t count) const {
  if (count == arguments.size())
    return std::nullopt;
  return invalid("@", name, " takes ", arguments.size(),
                 arguments.size() == 1 ? " argument" : " arguments",
                 ", but got ", count);
}

Result<int64_t> ein::countBytes(const TensorSpec &type) {
  int64_t bytes = getInfo(type.element).bytes;
  for (int64_t size : type.shape)
    if (size != 0 && llvm::MulOverflow(bytes, size, bytes))
      return invalid("a ", type.str(), " is over the limit of int64 bytes");
  return llvm::is_contained(type.shape, 0) ? 0 : bytes;
}
