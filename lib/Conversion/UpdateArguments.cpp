//===- UpdateArguments.cpp - Results in the buffers of arguments ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A key-value cache is an argument that comes back as a result, with a few new
// rows. If nothing reads the argument after it has been copied, and nothing
// touches the result before, the two may be one buffer. The copy then moves
// each element onto itself, and is left out.
//
//===----------------------------------------------------------------------===//

#include "UpdateArguments.h"
#include "Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// The ops that give a result the elements of an argument.
struct InitialCopy {
  BlockArgument argument, result;
  /// Null, unless the argument is padded at the ends of its axes, as a cache
  /// that may have to grow is.
  linalg::FillOp fill;
  linalg::CopyOp copy;
};
} // namespace

/// The ops of the function's own block that read or write an argument, in
/// order.
static SmallVector<Operation *>
findAccesses(BlockArgument buffer, const BufferViewFlowAnalysis &aliases) {
  SmallVector<Operation *> accesses;
  for (Value alias : aliases.resolve(buffer))
    for (Operation *user : alias.getUsers())
      if (!isMemoryEffectFree(user))
        accesses.push_back(buffer.getOwner()->findAncestorOpInBlock(*user));
  llvm::erase(accesses, nullptr);
  llvm::sort(accesses, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  accesses.erase(llvm::unique(accesses), accesses.end());
  return accesses;
}

static Value stripMemRefCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer;
}

/// Looks through the views that list a buffer's elements in their order, from
/// the first on.
static Value stripRowMajorViews(Value buffer) {
  buffer = stripMemRefCasts(buffer);
  auto view = buffer.getDefiningOp<memref::ReinterpretCastOp>();
  return view && view.getType().getLayout().isIdentity()
             ? stripRowMajorViews(view.getSource())
             : buffer;
}

static memref::SubViewOp getWrittenPart(linalg::LinalgOp op) {
  return stripMemRefCasts(op.getDpsInits().front())
      .getDefiningOp<memref::SubViewOp>();
}

/// Whether a part starts at the first element of a result, and skips none.
static bool isCornerOf(memref::SubViewOp part, Value result) {
  return part && part.hasZeroOffset() && part.hasUnitStride() &&
         part.getType().getRank() == part.getSourceType().getRank() &&
         stripRowMajorViews(part.getSource()) == result;
}

static std::optional<InitialCopy>
findInitialCopy(BlockArgument result, size_t numInputs,
                const BufferViewFlowAnalysis &aliases) {
  SmallVector<Operation *> accesses = findAccesses(result, aliases);
  auto fill = accesses.empty() ? linalg::FillOp()
                               : dyn_cast<linalg::FillOp>(accesses.front());
  ArrayRef<Operation *> rest = ArrayRef(accesses).drop_front(fill ? 1 : 0);
  auto copy =
      rest.size() < 2 ? linalg::CopyOp() : dyn_cast<linalg::CopyOp>(rest[0]);
  if (!copy)
    return std::nullopt;
  // An op that writes the whole result takes as long as the copy, which may
  // fuse into it.
  if (auto next = dyn_cast<linalg::LinalgOp>(rest[1]);
      next && (next.getNumDpsInits() != 1 || !getWrittenPart(next)))
    return std::nullopt;

  Value from = copy.getInputs().front(), to = copy.getOutputs().front();
  auto argument = dyn_cast<BlockArgument>(fill ? stripMemRefCasts(from)
                                               : stripRowMajorViews(from));
  if (!argument || argument.getOwner() != result.getOwner() ||
      argument.getArgNumber() >= numInputs ||
      !isa<MemRefType>(argument.getType()) ||
      getElementTypeOrSelf(argument) != getElementTypeOrSelf(result) ||
      failed(verifyCompatibleShape(argument.getType(), result.getType())) ||
      findAccesses(argument, aliases).back() != copy)
    return std::nullopt;
  if (fill ? !isCornerOf(getWrittenPart(copy), result)
           : stripRowMajorViews(to) != result)
    return std::nullopt;
  return InitialCopy{argument, result, fill, copy};
}

/// Runs the copy only if the result has a buffer of its own.
static void guardInitialCopy(InitialCopy found) {
  using arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(found.copy.getLoc(), found.copy);
  auto getAddress = [&](Value buffer) -> Value {
    return memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer);
  };
  Value before = getAddress(found.argument), after = getAddress(found.result);
  Value areDistinct =
      arith::CmpIOp::create(builder, CmpIPredicate::ne, before, after);
  auto guard =
      scf::IfOp::create(builder, areDistinct, /*withElseRegion=*/false);
  if (found.fill)
    found.fill->moveBefore(guard.thenYield());
  found.copy->moveBefore(guard.thenYield());
  if (!found.fill)
    return;

  // The entry point refuses one buffer with two shapes, unless the argument is
  // empty. Then it may have any address, and the result needs its padding.
  builder.setInsertionPoint(guard);
  Value zero = arith::ConstantIndexOp::create(builder, 0), copies = areDistinct;
  for (int64_t axis :
       llvm::seq(cast<MemRefType>(found.argument.getType()).getRank()))
    copies = builder.createOrFold<arith::OrIOp>(
        copies,
        builder.createOrFold<arith::CmpIOp>(
            CmpIPredicate::eq,
            builder.createOrFold<memref::DimOp>(found.argument, axis), zero));
  guard.getConditionMutable().assign(copies);
}

void ein::updateArgumentsInPlace(func::FuncOp function, size_t numInputs) {
  BufferViewFlowAnalysis aliases(function);
  SmallVector<int64_t> updates(function.getNumArguments() - numInputs, -1);
  SmallVector<InitialCopy> copies;
  for (BlockArgument result : function.getArguments().drop_front(numInputs))
    if (std::optional<InitialCopy> found =
            findInitialCopy(result, numInputs, aliases))
      copies.push_back(*found);
  for (const InitialCopy &found : copies) {
    updates[found.result.getArgNumber() - numInputs] =
        found.argument.getArgNumber();
    guardInitialCopy(found);
  }
  if (!copies.empty())
    function->setAttr(kUpdatesAttrName,
                      DenseI64ArrayAttr::get(function.getContext(), updates));
}
