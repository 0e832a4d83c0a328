//===- ChainEmitter.h - The loop over the tasks of a chain ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_CHAINEMITTER_H
#define EINC_LIB_CODEGEN_EMIT_CHAINEMITTER_H

#include "Emit/KernelBuilder.h"
#include "Plan/ChainPlan.h"

namespace mlir::ein::codegen {

/// Emits the map that adds partial sums to the carried sum with some index.
using AdditionEmitter =
    std::function<void(KernelBuilder &, size_t index, const Problem &)>;

/// Emits a whole chain, in tasks. `merges` has the axes that each nest's plan
/// expects merged, and `emitStep` emits one task's part of a nest. If the chain
/// carries sums, a next launch adds them up by calls of `emitAddition`.
void emitChain(KernelBuilder &builder, const Kernel &chain,
               const ChainPlan &plan, ArrayRef<Merges> merges,
               function_ref<void(size_t nest, const Problem &)> emitStep,
               const AdditionEmitter &emitAddition);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_CHAINEMITTER_H
