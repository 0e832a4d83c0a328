//===- Bounds.cpp - Whether a call stays within its buffers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Bounds.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::einrt;

/// Evaluates a map at some indices of its loops, or returns nothing if that
/// needs a size which is not constant.
static std::optional<SmallVector<int64_t>>
evaluate(AffineMap map, ArrayRef<int64_t> indices, ArrayRef<Attribute> sizes) {
  SmallVector<Attribute> operands(
      Builder(map.getContext()).getIndexArrayAttr(indices).getValue());
  llvm::append_range(operands, sizes);
  SmallVector<int64_t> results;
  map.partialConstantFold(operands, &results);
  if (results.size() != map.getNumResults())
    return std::nullopt;
  return results;
}

/// Returns an offset outside a buffer of `count` elements that an access is
/// known to reach, if there is one.
static std::optional<int64_t> findOffsetOutside(NestOp nest, AffineMap access,
                                                ArrayRef<Attribute> sizes,
                                                int64_t count) {
  auto extents = evaluate(nest.getExtents(), {}, sizes);
  SmallVector<int64_t> indices(nest.getNumLoops());
  auto origin = evaluate(access, indices, sizes);
  if (!extents || !origin ||
      llvm::any_of(*extents, [](int64_t extent) { return extent <= 0; }))
    return std::nullopt;
  // The access is linear, so its extremes lie at corners of the nest.
  SmallVector<int64_t> lowest = indices, highest = indices;
  for (auto [loop, extent] : llvm::enumerate(*extents)) {
    llvm::SaveAndRestore step(indices[loop], int64_t{1});
    (evaluate(access, indices, sizes) < origin ? lowest : highest)[loop] =
        extent - 1;
  }
  for (ArrayRef<int64_t> corner : {lowest, highest})
    if (auto offset = evaluate(access, corner, sizes);
        offset && (offset->front() < 0 || offset->front() >= count))
      return offset->front();
  return std::nullopt;
}

/// Whether every run of the function gets to the call, unless a check that
/// depends on its arguments fails. Folding may leave any access elsewhere.
static bool isReached(CallOp call) {
  return isa<FunctionOpInterface>(call->getParentOp()) &&
         call->getBlock()->isEntryBlock() &&
         llvm::none_of(call->getBlock()->getOps<AssertOp>(),
                       [](AssertOp check) {
                         return matchPattern(check.getCondition(), m_Zero());
                       });
}

LogicalResult ein::codegen::verifyBounds(CallOp call, KernelOp kernel) {
  auto sizes = llvm::map_to_vector(call.getSizes(), [](Value size) {
    Attribute constant;
    matchPattern(size, m_Constant(&constant));
    return constant;
  });
  if (kernel.getGuard() &&
      evaluate(*kernel.getGuard(), {}, sizes) != SmallVector<int64_t>{1})
    return success();
  for (auto [position, given, taken] :
       llvm::enumerate(call.getArguments(), kernel.getBody()->getArguments())) {
    auto type = dyn_cast<MemRefType>(given.getType());
    if (!type || !type.hasStaticShape())
      continue;
    for (Operation *access : taken.getUsers()) {
      if (!isa<ReadOp, WriteOp>(access))
        continue;
      // The offset of a word counts words.
      int64_t count = type.getNumElements();
      if (auto read = dyn_cast<ReadOp>(access);
          read && read.getType() != type.getElementType())
        count /= read.getType().getIntOrFloatBitWidth() /
                 type.getElementTypeBitWidth();
      std::optional<int64_t> offset = findOffsetOutside(
          cast<NestOp>(access->getParentOp()),
          access->getAttrOfType<AffineMapAttr>("map").getValue(), sizes, count);
      if (!offset || !isReached(call))
        continue;
      InFlightDiagnostic error =
          call.emitOpError("passes ")
          << type.getNumElements() << " elements as argument " << position
          << ", but its kernel accesses offset " << *offset;
      error.attachNote(access->getLoc()) << "the access is here";
      return error;
    }
  }
  return success();
}
