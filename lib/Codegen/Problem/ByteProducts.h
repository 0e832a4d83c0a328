//===- ByteProducts.h - Products of bytes, four at a time -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CPUs multiply the four bytes of two 32-bit words, and add all the products to
// a sum, in one or two instructions. A product of bytes so becomes one of
// words.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_BYTEPRODUCTS_H
#define EINC_LIB_CODEGEN_PROBLEM_BYTEPRODUCTS_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

constexpr int64_t kWordBytes = 4;

/// If both factors are bytes that are widened to `i32`, gives a summed axis
/// whose extent is a multiple of 4. Otherwise gives `kNoAxis`.
Axis findByteAxis(const Problem &problem);

/// Makes each factor the word of four successive bytes along that axis. It adds
/// ops to the problem's body. `viewAsWords` gives a buffer as one of `i32`, or
/// null.
void groupBytes(Problem &problem, Axis axis,
                function_ref<Value(Value buffer)> viewAsWords);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_BYTEPRODUCTS_H
