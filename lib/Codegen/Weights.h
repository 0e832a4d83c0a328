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

/// Packs a module's constants. Products that read one alike share a copy.
class WeightPacker {
public:
  WeightPacker(SymbolTable &symbols, const Target &target)
      : symbols(symbols), target(target) {}

  /// If the columns of a product come from a constant, has it read a copy that
  /// is laid out in panels as wide as a tile. `host` stands before the launch.
  void pack(Problem &problem, OpBuilder &host);

private:
  /// Each axis's extent, and its stride in bytes.
  using Walk = SmallVector<std::pair<int64_t, int64_t>>;

  SymbolTable &symbols;
  const Target &target;
  std::map<std::pair<StringRef, Walk>, StringAttr> copies;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_WEIGHTS_H
