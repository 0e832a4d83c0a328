//===- Evaluator.h - The scalar ops of a nest, on vectors -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_EVALUATOR_H
#define EINC_LIB_CODEGEN_EMIT_EVALUATOR_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Emit/VectorAccess.h"

namespace mlir::ein::codegen {

/// Emits the vector form of a nest's scalar ops, for the lanes of one window.
/// Each value is loaded or computed once, when it is first needed.
class Evaluator {
public:
  Evaluator(KernelBuilder &builder, const Problem &problem,
            ArrayRef<Operand> reads, Window window)
      : builder(builder), problem(problem), reads(reads),
        window(std::move(window)) {}

  /// Supplies the vectors for a scalar, such as a finished sum, so that it is
  /// neither loaded nor computed.
  void define(Value scalar, const Parts &parts) { known[scalar] = parts; }
  Parts evaluate(Value scalar);
  /// Moves an operand by multiples of indices that are the same in all lanes.
  Operand move(Operand operand, ValueRange indices, ArrayRef<Extent> strides);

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

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_EVALUATOR_H
