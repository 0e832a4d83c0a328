//===- HalfSums.cpp - Sums in halves of their lanes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/HalfSums.h"
#include "Emit/Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static int64_t countElements(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Adds the result of an intrinsic to a total of the same type. The intrinsic
/// has one name for vectors of 128 bits, and one for those of 256.
static Value addIntrinsic(KernelBuilder &builder, StringRef narrow,
                          StringRef wide, Value lhs, Value rhs, Value total) {
  int64_t bits = countElements(total) *
                 getElementTypeOrSelf(total).getIntOrFloatBitWidth();
  auto call = LLVM::CallIntrinsicOp::create(
      builder, total.getType(),
      builder.getStringAttr(bits == 128 ? narrow : wide), ValueRange{lhs, rhs});
  return arith::AddIOp::create(builder, total, call.getResult(0));
}

Value codegen::addToHalves(KernelBuilder &builder, const Sum &sum, Value first,
                           Value second, Value halves) {
  auto bytes = VectorType::get(2 * countElements(halves), builder.getI8Type());
  first = LLVM::BitcastOp::create(builder, bytes, first);
  second = LLVM::BitcastOp::create(builder, bytes, second);
  if (sum.swapsFactors)
    std::swap(first, second);
  return addIntrinsic(builder, "llvm.x86.ssse3.pmadd.ub.sw.128",
                      "llvm.x86.avx2.pmadd.ub.sw", first, second, halves);
}

Value codegen::addHalves(KernelBuilder &builder, Value halves, Value total) {
  Value ones =
      splat(builder, builder.getI16IntegerAttr(1), countElements(halves));
  return addIntrinsic(builder, "llvm.x86.sse2.pmadd.wd",
                      "llvm.x86.avx2.pmadd.wd", halves, ones, total);
}
