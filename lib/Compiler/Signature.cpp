//===- Signature.cpp - The types of a function, without MLIR --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Signature.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::ein;

ArrayRef<ElementInfo> ein::getElements() {
  static constexpr ElementInfo kElements[] = {
      {Element::I1, "i1", 'b', 1, "uint8_t"},
      {Element::I8, "i8", 'i', 1, "int8_t"},
      {Element::I16, "i16", 'i', 2, "int16_t"},
      {Element::I32, "i32", 'i', 4, "int32_t"},
      {Element::I64, "i64", 'i', 8, "int64_t"},
      {Element::F16, "f16", 'f', 2, "uint16_t"},
      {Element::BF16, "bf16", 'V', 2, "uint16_t"},
      {Element::F32, "f32", 'f', 4, "float"},
      {Element::F64, "f64", 'f', 8, "double"},
      {Element::C64, "complex<f32>", 'c', 8, "float _Complex"},
      {Element::C128, "complex<f64>", 'c', 16, "double _Complex"}};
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
  return text + getInfo(element).name.str() + ">";
}

llvm::Error Signature::checkArgument(size_t index,
                                     const TensorSpec &given) const {
  const TensorSpec &wanted = arguments[index];
  if (wanted.element == given.element && wanted.admits(given.shape))
    return llvm::Error::success();
  return llvm::createStringError(llvm::formatv(
      "argument {0}{1} of @{2} must be a {3}, but is a {4}", index,
      wanted.name.empty() ? "" : " ('" + wanted.name + "')", name, wanted.str(),
      given.str()));
}

llvm::Error Signature::checkArgumentCount(size_t count) const {
  if (count == arguments.size())
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::formatv("@{0} takes {1} argument{2}, but got {3}", name,
                    arguments.size(), arguments.size() == 1 ? "" : "s", count));
}

llvm::Expected<int64_t> ein::countBytes(const TensorSpec &type) {
  int64_t bytes = getInfo(type.element).bytes;
  for (int64_t size : type.shape)
    if (size != 0 && llvm::MulOverflow(bytes, size, bytes))
      return llvm::createStringError("a " + type.str() +
                                     " is over the limit of int64 bytes");
  return llvm::is_contained(type.shape, 0) ? 0 : bytes;
}
