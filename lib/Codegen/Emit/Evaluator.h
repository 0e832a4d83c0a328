//===- Evaluator.h - The scalar body of a linalg op, on vectors -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_EVALUATOR_H
#define EINC_LIB_CODEGEN_EMIT_EVALUATOR_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Emit/VectorAccess.h"

namespace mlir::ein::codegen {

/// Computes values of a body for the lanes of one window.
class Evaluator {
public:
  Evaluator(KernelBuilder &builder, const Problem &problem,
            ArrayRef<Operand> reads, Window window)
      : builder(builder), problem(problem), reads(reads),
        window(std::move(window)) {}

  void define(Value scalar, const Parts &parts) { known[scalar] = parts; }
  Parts evaluate(Value scalar);

private:
  Parts compute(Value scalar);
  Parts computeComplex(Operation *op, ArrayRef<Parts> operands);
  Parts lookUp(einrt::GatherOp op);

  KernelBuilder &builder;
  const Problem &problem;
  ArrayRef<Operand> reads;
  Window window;
  DenseMap<Value, Parts> known;
};

/// `total + lhs * rhs`, in the arithmetic of an einsum.
Parts multiplyAdd(KernelBuilder &builder, const Parts &lhs, const Parts &rhs,
                  const Parts &total);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_EVALUATOR_H
