//===- Weights.h - Packing constants at compile time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_WEIGHTS_H
#define EINC_LIB_CODEGEN_WEIGHTS_H

#include "Codegen/Target.h"
#include "Problem.h"

#include "mlir/IR/SymbolTable.h"

namespace mlir::ein::codegen {

/// If the columns of a product come from a constant, has it read a copy that is
/// laid out in panels as wide as a tile. `host` stands before the launch.
void packWeights(Problem &problem, OpBuilder &host, SymbolTable &symbols,
                 const Target &target);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_WEIGHTS_H
