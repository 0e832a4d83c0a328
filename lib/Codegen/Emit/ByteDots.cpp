//===- ByteDots.cpp - Dot products of the bytes in each lane --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/ByteDots.h"
#include "Emit/VectorAccess.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns the name of the CPU's intrinsic for a dot product of bytes, or an
/// empty string. If the signs differ, its first factor is the unsigned one.
static std::string findIntrinsic(const Machine &machine, int64_t bits,
                                 ArrayRef<bool> isSigned) {
  constexpr int64_t kLeastBits = 128;
  bool isMixed = isSigned[0] != isSigned[1];
  if (bits < kLeastBits || bits > CHAR_BIT * machine.registers.bytes ||
      !(isMixed ? machine.has("i8mm") ||
                      machine.has(machine.registers.hasCheapMasks ? "avx512vnni"
                                                                  : "avxvnni")
                : machine.has("dotprod")))
    return "";
  if (machine.architecture == Architecture::X86_64)
    return "llvm.x86.avx512.vpdpbusd." + std::to_string(bits);
  return std::string("llvm.aarch64.neon.") + (isMixed       ? "usdot"
                                              : isSigned[0] ? "sdot"
                                                            : "udot");
}

Value codegen::addByteProducts(KernelBuilder &builder,
                               std::array<Value, 2> factors,
                               ArrayRef<bool> isSigned, Value total) {
  int64_t width = cast<VectorType>(total.getType()).getNumElements();
  auto getType = [&](int64_t lanes, unsigned bits) {
    return VectorType::get(lanes, builder.getIntegerType(bits));
  };
  auto recast = [&](Value words, unsigned bits) -> Value {
    return LLVM::BitcastOp::create(builder, getType(width * 32 / bits, bits),
                                   words);
  };
  if (std::string name =
          findIntrinsic(builder.getMachine(), width * 32, isSigned);
      !name.empty())
    return LLVM::CallIntrinsicOp::create(
               builder, total.getType(), builder.getStringAttr(name),
               ValueRange{total, recast(factors[isSigned[0]], 8),
                          recast(factors[!isSigned[0]], 8)})
        .getResult(0);

  // The low bytes of each 16 bits, and then the high ones, are multiplied as
  // 16-bit numbers. LLVM makes one `pmaddwd` of each such product and its sum
  // of pairs.
  Value eight = splat(builder, builder.getI16IntegerAttr(CHAR_BIT), 2 * width);
  for (bool takesLow : {true, false}) {
    auto widen = [&](size_t factor) -> Value {
      Value halves = recast(factors[factor], 16);
      if (takesLow)
        halves = arith::ShLIOp::create(builder, halves, eight);
      halves = isSigned[factor]
                   ? Value(arith::ShRSIOp::create(builder, halves, eight))
                   : arith::ShRUIOp::create(builder, halves, eight);
      return arith::ExtSIOp::create(builder, getType(2 * width, 32), halves);
    };
    Value lhs = widen(0),
          products = arith::MulIOp::create(builder, lhs, widen(1));
    Value even = shuffle(builder, products, products, width,
                         [](int64_t lane) { return 2 * lane; });
    Value odd = shuffle(builder, products, products, width,
                        [](int64_t lane) { return 2 * lane + 1; });
    total = arith::AddIOp::create(builder, total,
                                  arith::AddIOp::create(builder, even, odd));
  }
  return total;
}
