//===- EinOps.h - The ein dialect -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_EINOPS_H
#define EINC_DIALECT_EIN_EINOPS_H

#include "Algebra/ContractionPath.h"
#include "Algebra/Pattern.h"
#include "Dialect/Ein/EinTraits.h"
#include "Dialect/Ein/ShapeContext.h"
#include "Support/Semiring.h"
#include "Symbolic/Strides.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Ein/EinInterfaces.h.inc"

#include "Dialect/Ein/EinOpsDialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Ein/EinOps.h.inc"

namespace mlir::ein {

/// Compiled code stores a splat constant of up to this many elements as data. A
/// larger one is filled at run time.
constexpr int64_t kMaxStoredSplat = 4096;

/// Registers the dialect, with shape and layout rules for upstream ops.
void registerEinDialect(DialectRegistry &registry);

/// Whether an op selects one of two tensors whose shapes may differ. Upstream
/// folds an `scf.if` to such an `arith.select`, although it counts that op as
/// elementwise.
bool isChoiceOfTensors(Operation *op);

/// Whether an op maps tensors of one shape element by element.
bool isElementwiseOnTensors(Operation *op);

/// Whether an op is a `linalg.generic` that computes each element of one result
/// from elements of its inputs, and not from its position.
bool isElementwiseGeneric(Operation *op);

/// Whether an op has the trait `Reshaping`, or is an upstream op that keeps the
/// same promise.
bool isReshaping(Operation *op);

/// Whether the user reads this operand in place, whatever its strides.
bool readsAnyLayout(OpOperand &use);

/// Whether an op takes a quotient or a remainder of integers, and so may trap.
bool isIntegerDivision(Operation *op);
bool isSignedDivision(Operation *op);

/// Whether the dialect's ops take tensors of this element.
bool isEinElement(Type element);
/// The bytes that one element takes in memory.
int64_t getElementBytes(Type element);

/// The type in which an einsum of these elements sums.
Type getAccumulatorType(Type element);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_EINOPS_H
