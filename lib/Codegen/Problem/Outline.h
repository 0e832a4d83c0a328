//===- Outline.h - Turning loop nests into a kernel op ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_OUTLINE_H
#define EINC_LIB_CODEGEN_PROBLEM_OUTLINE_H

#include "Problem/Kernel.h"

#include <unordered_map>

namespace mlir::ein::codegen {

/// A kernel op that is in no module yet, and what a call must pass to it.
struct OutlinedKernel {
  OwningOpRef<einrt::KernelOp> op;
  /// The buffers and scalars that the nests use.
  SmallVector<Value> arguments;
  /// The atoms of the nests' extents, each of which has become a size.
  SmallVector<AtomId> sizes;
};

/// Builds the op for a kernel. Kernels that compute the same in the same way
/// give equal ops, whichever buffers they work on.
OutlinedKernel outline(const Kernel &kernel, StringRef name, Location loc);

/// A set of kernel ops that tells them apart by what they compute. It ignores
/// their names, plans and locations.
class UniqueKernels {
public:
  /// Returns the member that equals the op. If there is none, the op becomes
  /// one, and joins the module of the symbol table.
  einrt::KernelOp intern(OwningOpRef<einrt::KernelOp> op, SymbolTable &symbols);

private:
  std::unordered_multimap<size_t, einrt::KernelOp> kernels;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_OUTLINE_H
