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

/// A fused location with this metadata lists the nests of a call, in order. The
/// word is that of a chain's plan, and is stored in files.
constexpr llvm::StringLiteral kNestsTag = "steps";

Location codegen::joinNestLocations(ArrayRef<MatchedNest> nests) {
  Location first = nests.front().loc;
  if (nests.size() == 1)
    return first;
  return FusedLoc::get(
      first.getContext(),
      llvm::map_to_vector(nests,
                          [](const MatchedNest &nest) { return nest.loc; }),
      StringAttr::get(first.getContext(), kNestsTag));
}

Location codegen::getNestLocation(Location call, size_t index) {
  auto fused = dyn_cast<FusedLocWith<StringAttr>>(call);
  return fused && fused.getMetadata() == kNestsTag &&
                 index < fused.getLocations().size()
             ? fused.getLocations()[index]
             : call;
}

static bool isUsedOnlyBy(Value buffer, ArrayRef<MatchedNest> nests) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<memref::CastOp, memref::ReinterpretCastOp, memref::SubViewOp>(user))
      return isUsedOnlyBy(user->getResult(0), nests);
    return isa<memref::DimOp>(user) ||
           llvm::any_of(nests, [&](const MatchedNest &nest) {
             return llvm::is_contained(nest.ops, user);
           });
  });
}

bool codegen::isPrivateTo(Value buffer, ArrayRef<MatchedNest> nests) {
  return buffer.getDefiningOp<memref::AllocOp>() && isUsedOnlyBy(buffer, nests);
}

bool codegen::areDistinct(Value lhs, Value rhs) {
  // The results that a caller provides overlap nothing, and no op writes to a
  // constant or to another argument. A result may be the argument that it
  // updates, but a branch then stands between the uses of the two.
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
