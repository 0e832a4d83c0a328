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
// A vector of 5 to 8 bytes takes the lower half of a register, so `kmovb` must
// clear the upper half of its mask. The register allocator mistakes that
// instruction for a copy, and drops it when it spills the mask. So these
// vectors move to the end of the register, and a shift clears the other lanes.
//===----------------------------------------------------------------------===//

/// The number of bytes in x86's narrowest vector register.
constexpr int32_t kRegisterBytes = 16;

static int32_t getLength(Value vector) {
  return static_cast<int32_t>(
      cast<VectorType>(vector.getType()).getNumElements());
}

/// LLVM widens a constant mask itself, and clears a shorter one by shifts.
static bool needsWidening(Value vector, Value mask) {
  return getElementTypeOrSelf(vector).isInteger(CHAR_BIT) &&
         llvm::PowerOf2Ceil(getLength(vector)) == kRegisterBytes / 2 &&
         !matchPattern(mask, m_Constant());
}

/// Gives a vector a lane for each byte of a register, by zeros in front.
static Value widen(ImplicitLocOpBuilder &b, Value vector) {
  int32_t length = getLength(vector);
  SmallVector<int32_t> lanes(kRegisterBytes - length, 0);
  llvm::append_range(lanes, llvm::seq(length, 2 * length));
  return LLVM::ShuffleVectorOp::create(
      b, LLVM::ZeroOp::create(b, vector.getType()), vector, lanes);
}

/// Moves an address back by the bytes that `widen` puts before a vector.
static Value moveBack(ImplicitLocOpBuilder &b, Value address, Value vector) {
  return LLVM::GEPOp::create(
      b, address.getType(), b.getI8Type(), address,
      ArrayRef<LLVM::GEPArg>{getLength(vector) - kRegisterBytes});
}

static void widenByteAccess(LLVM::MaskedLoadOp load) {
  if (!needsWidening(load, load.getMask()))
    return;
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Value address = moveBack(b, load.getData(), load),
        mask = widen(b, load.getMask()),
        others = load.getPassThru() ? widen(b, load.getPassThru()) : Value();
  Value whole = LLVM::MaskedLoadOp::create(
      b, VectorType::get(kRegisterBytes, b.getI8Type()), address, mask, others,
      /*alignment=*/1);
  auto lanes = llvm::seq(kRegisterBytes - getLength(load), kRegisterBytes);
  load.replaceAllUsesWith(
      LLVM::ShuffleVectorOp::create(b, whole, whole, llvm::to_vector(lanes))
          .getResult());
  load.erase();
}

static void widenByteAccess(LLVM::MaskedStoreOp store) {
  if (!needsWidening(store.getValue(), store.getMask()))
    return;
  ImplicitLocOpBuilder b(store.getLoc(), store);
  store.getDataMutable().assign(moveBack(b, store.getData(), store.getValue()));
  store.getValueMutable().assign(widen(b, store.getValue()));
  store.getMaskMutable().assign(widen(b, store.getMask()));
  store.setAlignment(1);
}

//===----------------------------------------------------------------------===//
// truncating-store.mlir: 179489
//
// LLVM merges a truncation into the masked store that alone uses it. If the
// mask has one active lane, it then writes that lane untruncated, over the next
// elements. Its own lowerings make truncations too, so every narrow vector gets
// a second use, which emits no instruction. No instruction both narrows to
// `f32` and stores, so that type needs none.
//===----------------------------------------------------------------------===//

static void preventTruncatingStore(LLVM::MaskedStoreOp store) {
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
      widenByteAccess(load);
    } else if (auto store = dyn_cast<LLVM::MaskedStoreOp>(op)) {
      widenByteAccess(store);
      preventTruncatingStore(store);
    }
  });
}
