//===- MatchedNest.cpp - Problems in a function, and what they share ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/MatchedNest.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The metadata of a fused location that lists the steps of a call.
constexpr llvm::StringLiteral kStepsTag = "steps";

Location codegen::joinStepLocations(ArrayRef<MatchedNest> steps) {
  Location first = steps.front().loc;
  if (steps.size() == 1)
    return first;
  return FusedLoc::get(
      first.getContext(),
      llvm::map_to_vector(steps,
                          [](const MatchedNest &step) { return step.loc; }),
      StringAttr::get(first.getContext(), kStepsTag));
}

Location codegen::getStepLocation(Location call, size_t step) {
  auto fused = dyn_cast<FusedLocWith<StringAttr>>(call);
  return fused && fused.getMetadata() == kStepsTag &&
                 step < fused.getLocations().size()
             ? fused.getLocations()[step]
             : call;
}

static bool isUsedOnlyBy(Value buffer, ArrayRef<MatchedNest> steps) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<memref::CastOp, memref::ReinterpretCastOp, memref::SubViewOp>(user))
      return isUsedOnlyBy(user->getResult(0), steps);
    return isa<memref::DimOp>(user) ||
           llvm::any_of(steps, [&](const MatchedNest &step) {
             return llvm::is_contained(step.ops, user);
           });
  });
}

bool codegen::isPrivateTo(Value buffer, ArrayRef<MatchedNest> steps) {
  return buffer.getDefiningOp<memref::AllocOp>() && isUsedOnlyBy(buffer, steps);
}

bool codegen::areDistinct(Value lhs, Value rhs) {
  // The results that a caller provides overlap nothing, and no op writes to a
  // constant or to another argument.
  auto isOrigin = [](Value buffer) {
    return isa<BlockArgument>(buffer)
               ? isa<FunctionOpInterface>(
                     buffer.getParentBlock()->getParentOp())
               : isa<memref::AllocOp, memref::GetGlobalOp>(
                     buffer.getDefiningOp());
  };
  auto isOwn = [](Value buffer) {
    Operation *function = buffer.getParentBlock()->getParentOp();
    return buffer.getDefiningOp<memref::AllocOp>() ||
           function->hasAttr(kSignatureAttrName);
  };
  auto getIdentity = [](Value buffer) -> const void * {
    auto global = buffer.getDefiningOp<memref::GetGlobalOp>();
    return global ? global.getNameAttr().getAsOpaquePointer()
                  : buffer.getAsOpaquePointer();
  };
  return !lhs || !rhs ||
         (getIdentity(lhs) != getIdentity(rhs) && isOrigin(lhs) &&
          isOrigin(rhs) && (isOwn(lhs) || isOwn(rhs)));
}
