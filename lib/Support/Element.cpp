//===- Element.cpp - The types of elements --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Element.h"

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
