//===- EinTraits.h - Traits of the ein ops ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_EINTRAITS_H
#define EINC_DIALECT_EIN_EINTRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::ein {

/// The result has all elements of the first operand, in the same row-major
/// order. Constants fold through such an op, and two in a row are merged.
template <typename Op>
struct Reshaping : OpTrait::TraitBase<Op, Reshaping> {};

/// If the operand and the result are vectors of one length, they are equal. So
/// what is known of the integers in a shape tensor also holds for the result.
/// `Reshaping` implies this.
template <typename Op>
struct IdentityOnVectors : OpTrait::TraitBase<Op, IdentityOnVectors> {};

/// The op reads its operands in place whatever their strides, so no copy has to
/// make them row-major first.
template <typename Op>
struct ReadsAnyLayout : OpTrait::TraitBase<Op, ReadsAnyLayout> {};

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_EINTRAITS_H
