//===- SymbolicShapes.h - Shapes throughout a function --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ANALYSIS_SYMBOLICSHAPES_H
#define EINC_ANALYSIS_SYMBOLICSHAPES_H

#include "Dialect/Ein/ShapeContext.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// Evaluates the ops of a function in order, and through calls. While an op is
/// visited, the context assumes exactly the facts that hold once it has run.
class ShapeWalker {
public:
  explicit ShapeWalker(ShapeContext &context) : context(context) {}
  virtual ~ShapeWalker() = default;

  /// Fails if a visit does.
  LogicalResult walk(FunctionOpInterface function);

protected:
  /// Called after the op's evaluation and before its regions'. It may insert
  /// ops, which are not visited. Until the walk ends, no op may be erased: the
  /// context would mistake a new value at the same address for the old one.
  virtual LogicalResult visit(Operation *op) = 0;
  /// Called for a provably invalid op. The rest of its block is then skipped.
  /// The default reports the error if `isAtFault`.
  virtual LogicalResult visitInvalid(Operation *op);
  /// Whether an invalid op is sure to run, and so is an error at compile time.
  /// After an assertion it is not, since contradictory assumptions can make any
  /// op look invalid.
  virtual bool isAtFault(Operation *op) const;
  /// Called after an op's regions are walked, when more may be known about its
  /// results.
  virtual void leave(Operation *op) {}

  ShapeContext &context;

private:
  LogicalResult walk(Block &block);
  LogicalResult walkRegions(Operation *op);
  void evaluateCall(CallOpInterface call, ShapeContext &caller);

  SymbolTableCollection symbols;
  /// How many more ops of callees the current call may evaluate.
  int64_t budget = 0;
  bool followsAssertion = false;
};

/// Walks a function with a plain callback.
LogicalResult walkShapes(FunctionOpInterface function, ShapeContext &context,
                         function_ref<LogicalResult(Operation *)> visit);

/// A list of extents as text, with symbols named after their values.
std::string describe(ShapeContext &context, const Shape &shape,
                     AsmState &names);
std::string describe(ShapeContext &context, Extent extent, AsmState &names);

/// Whether the op is directly in its function's entry block, so that each call
/// reaches it unless an earlier op fails.
bool isUnconditional(Operation *op);

} // namespace mlir::ein

#endif // EINC_ANALYSIS_SYMBOLICSHAPES_H
