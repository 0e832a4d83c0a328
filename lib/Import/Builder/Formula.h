//===- Formula.h - Operators that build ops ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_BUILDER_FORMULA_H
#define EINC_LIB_IMPORT_BUILDER_FORMULA_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::ein::importer {

/// The operators of `Tensor` and `Scalar`. They rest on the methods `combine`,
/// `compare` and `unless` of that class. Integers count as signed.
template <typename Self>
class Formula {
public:
  template <typename Other>
  Self operator+(Other other) const {
    return self().template combine<arith::AddFOp, arith::AddIOp>(other);
  }
  template <typename Other>
  Self operator-(Other other) const {
    return self().template combine<arith::SubFOp, arith::SubIOp>(other);
  }
  template <typename Other>
  Self operator*(Other other) const {
    return self().template combine<arith::MulFOp, arith::MulIOp>(other);
  }
  template <typename Other>
  Self operator/(Other other) const {
    return self().template combine<arith::DivFOp, arith::DivSIOp>(other);
  }
  template <typename Other>
  Self operator%(Other other) const {
    return self().template combine<arith::RemFOp, arith::RemSIOp>(other);
  }
  template <typename Other>
  Self operator<(Other other) const {
    return self().compare(arith::CmpFPredicate::OLT, arith::CmpIPredicate::slt,
                          other);
  }
  template <typename Other>
  Self operator>(Other other) const {
    return self().compare(arith::CmpFPredicate::OGT, arith::CmpIPredicate::sgt,
                          other);
  }
  template <typename Other>
  Self equals(Other other) const {
    return self().compare(arith::CmpFPredicate::OEQ, arith::CmpIPredicate::eq,
                          other);
  }

  /// These clamp from below and from above. They keep NaN, at less cost than
  /// `maximumf`.
  template <typename Other>
  Self atLeast(Other bound) const {
    return self().unless(*this < bound, bound);
  }
  template <typename Other>
  Self atMost(Other bound) const {
    return self().unless(*this > bound, bound);
  }

private:
  const Self &self() const { return static_cast<const Self &>(*this); }
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_BUILDER_FORMULA_H
