//===- Signature.cpp - The types that an entry point takes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Protocol/Signature.h"

using namespace mlir;
using namespace mlir::ein;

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
  // A signless integer takes either sign, except as the `int8` of a model.
  bool isStrict = getInfo(wanted.element).kind == 'u' ||
                  (!wanted.name.empty() && wanted.element == Element::I8);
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
