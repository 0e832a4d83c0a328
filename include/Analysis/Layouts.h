//===- Layouts.h - Where each tensor's elements lie -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ANALYSIS_LAYOUTS_H
#define EINC_ANALYSIS_LAYOUTS_H

#include "Dialect/Ein/EinOps.h"

namespace mlir::ein {

/// A strided view of `root`, which is a tensor with its own row-major buffer.
struct View {
  Value root;
  Layout layout;
};

/// The layouts of the values that a ShapeWalker has passed. Whatever is not the
/// result of a view op is row-major.
class Layouts {
public:
  explicit Layouts(ShapeContext &context) : context(context) {}

  /// Records the layout of an evaluated op's result. Fails if the op is no view
  /// of its operand's layout, and then the result counts as row-major.
  LogicalResult update(StridedViewOpInterface op);

  /// The value's rank must be known.
  View get(Value value);
  /// Whether the value is its root's elements, all of them and in order.
  bool isWhole(Value value);

private:
  ShapeContext &context;
  DenseMap<Value, View> views;
  /// The reshapes of whole values. They are whole too, even where their dynamic
  /// extents cannot prove it.
  DenseSet<Value> reshaped;
};

/// The axes of extent other than 1 in the order in which they are stored, if
/// the layout leaves no gap and repeats no element.
std::optional<SmallVector<int64_t>> getStorageOrder(const Layout &layout);

} // namespace mlir::ein

#endif // EINC_ANALYSIS_LAYOUTS_H
