//===- ImageWidener.h - Widening bytes once for all windows -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A convolution reads each byte of its image in several windows. If its update
// takes wider elements, packing would widen the byte once for each window. A
// kernel of its own instead widens the whole image, which the product then
// reads in place.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_IMAGEWIDENER_H
#define EINC_LIB_CODEGEN_PASSES_IMAGEWIDENER_H

#include "Machine/Machine.h"
#include "Problem/Outline.h"

namespace mlir::ein::codegen {

class ImageWidener {
public:
  ImageWidener(SymbolTable &symbols, const Machine &machine)
      : symbols(symbols), machine(machine) {}

  /// If a nest of the called kernel is such a convolution, adds a call that
  /// widens its image, and has the nest read the result. Pairs of bytes become
  /// pairs of `i16`. Single bytes become `f32` if the sums are then exact.
  /// Returns whether the nest has changed.
  bool widen(einrt::CallOp call, const Kernel &kernel, Problem &nest);

private:
  /// Adds the call, and gives its result. `wide` is the value that the read's
  /// scalar `byte` is widened to.
  Value addWidening(einrt::CallOp call, Value bytes, int64_t likelyCount,
                    Value byte, Value wide);
  bool widenPairs(einrt::CallOp call, Factor &image, int64_t likelyCount);
  bool multiplyFloats(einrt::CallOp call, Problem &nest, Factor &image,
                      int64_t likelyCount);

  SymbolTable &symbols;
  const Machine &machine;
  UniqueKernels kernels;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_IMAGEWIDENER_H
