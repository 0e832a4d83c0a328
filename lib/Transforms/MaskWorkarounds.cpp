//===- MaskWorkarounds.cpp - Avoiding faults of masked accesses -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM 22 compiles some masked loads and stores into AVX-512 instructions that
// touch too many bytes. The forms that avoid this are chosen in the LLVM
// dialect, so they also hold where another tool compiles our output. Each
// section names its reproducer in test/Upstream.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Workarounds.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

//===----------------------------------------------------------------------===//
// spilled-mask.mlir
//
// A vector of 8 bytes takes the lower half of a register, so an instruction
// must clear the upper half of its mask. The register allocator mistakes that
// instruction for a copy, and drops it when it spills the mask. So these
// vectors move to the upper half, where a shift clears the rest.
//===----------------------------------------------------------------------===//

/// The number of bytes in half of x86's narrowest vector register.
constexpr int32_t kHalfBytes = 8;

static bool needsUpperHalf(Type type, Value mask) {
  return type == VectorType::get(kHalfBytes, IntegerType::get(type.getContext(),
                                                              CHAR_BIT)) &&
         !matchPattern(mask, m_Constant());
}

/// Doubles a vector's length by putting zeros in front.
static Value moveToUpperHalf(ImplicitLocOpBuilder &b, Value vector) {
  return LLVM::ShuffleVectorOp::create(
      b, LLVM::ZeroOp::create(b, vector.getType()), vector,
      llvm::to_vector(llvm::seq(2 * kHalfBytes)));
}

/// Returns where a vector starts whose upper half lies at an address.
static Value getLowerHalfAddress(ImplicitLocOpBuilder &b, Value address) {
  return LLVM::GEPOp::create(b, address.getType(), b.getI8Type(), address,
                             ArrayRef<LLVM::GEPArg>{-kHalfBytes});
}

static void avoidSpilledMask(LLVM::MaskedLoadOp load) {
  if (!needsUpperHalf(load.getType(), load.getMask()) || !load.getPassThru())
    return;
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Value address = getLowerHalfAddress(b, load.getData()),
        mask = moveToUpperHalf(b, load.getMask()),
        others = moveToUpperHalf(b, load.getPassThru());
  Value whole = LLVM::MaskedLoadOp::create(b, others.getType(), address, mask,
                                           others, /*alignment=*/1);
  load.replaceAllUsesWith(
      LLVM::ShuffleVectorOp::create(
          b, whole, whole,
          llvm::to_vector(llvm::seq(kHalfBytes, 2 * kHalfBytes)))
          .getResult());
  load.erase();
}

static void avoidSpilledMask(LLVM::MaskedStoreOp store) {
  if (!needsUpperHalf(store.getValue().getType(), store.getMask()))
    return;
  ImplicitLocOpBuilder b(store.getLoc(), store);
  store.getValueMutable().assign(moveToUpperHalf(b, store.getValue()));
  store.getMaskMutable().assign(moveToUpperHalf(b, store.getMask()));
  store.getDataMutable().assign(getLowerHalfAddress(b, store.getData()));
  store.setAlignment(1);
}

//===----------------------------------------------------------------------===//
// truncating-store.mlir: 179489
//
// LLVM merges a truncation into the masked store that alone uses it. If the
// mask has one lane, it then writes that lane untruncated, over the next
// elements. Its own lowerings make truncations too, so every narrow vector gets
// a second use, which emits no instruction.
//===----------------------------------------------------------------------===//

static void keepTruncationApart(LLVM::MaskedStoreOp store) {
  Type element = getElementTypeOrSelf(store.getValue());
  if (!element.isIntOrFloat() || element.isF32() ||
      element.getIntOrFloatBitWidth() >= 64)
    return;
  ImplicitLocOpBuilder b(store.getLoc(), store);
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.fake.use"),
                                store.getValue());
}

void ein::confineMaskedAccesses(Operation *root) {
  root->walk([](Operation *op) {
    if (auto load = dyn_cast<LLVM::MaskedLoadOp>(op)) {
      avoidSpilledMask(load);
    } else if (auto store = dyn_cast<LLVM::MaskedStoreOp>(op)) {
      avoidSpilledMask(store);
      keepTruncationApart(store);
    }
  });
}
