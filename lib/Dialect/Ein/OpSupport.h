//===- OpSupport.h - What the ein ops share -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_DIALECT_EIN_OPSUPPORT_H
#define EINC_LIB_DIALECT_EIN_OPSUPPORT_H

#include "Dialect/Ein/ViewFolds.h"
#include "Support/Limits.h"

namespace mlir::ein::detail {

bool requireRankLimit(ShapeContext &context, int64_t rank);
void defineResult(ShapeContext &context, Operation *op,
                  const std::optional<Shape> &shape);
LogicalResult verifyByRule(Operation *op);
/// An op may run where the program would not have run it, if its operands'
/// types prove all its preconditions.
Speculation::Speculatability getSpeculatabilityByRule(Operation *op);
LogicalResult reifyByRule(OpBuilder &builder, Operation *op,
                          ReifiedRankedShapedTypeDims &shapes);
LogicalResult inferType(ShapeContext &context,
                        const std::optional<Shape> &shape, ValueRange operands,
                        std::optional<Location> loc,
                        SmallVectorImpl<Type> &types);

OpFoldResult foldView(Operation *op, Attribute input);
/// Adds a pattern that evaluates the shapes near its op, with the label that
/// says so.
template <typename Op>
void addShapePattern(RewritePatternSet &patterns,
                     LogicalResult (*rewrite)(Op, PatternRewriter &)) {
  patterns.add(rewrite);
  patterns.getNativePatterns().back()->addDebugLabels(kEvaluatesShapes);
}

void populateShapeFolds(RewritePatternSet &patterns);
void populateViewFolds(RewritePatternSet &patterns);
void populateEinsumFolds(RewritePatternSet &patterns);

ParseResult parseListOp(OpAsmParser &parser, OperationState &state,
                        StringRef keyword, DenseI64ArrayAttr &staticEntries,
                        MutableArrayRef<int32_t> segments);
void printListOp(OpAsmPrinter &printer, Operation *op, StringRef keyword,
                 DenseI64ArrayAttr staticEntries, OperandRange dynamicEntries,
                 Value entryTensor);

/// The integers of a list op, or nothing if the op is malformed.
std::optional<Shape> getEntries(ShapeContext &context,
                                DenseI64ArrayAttr staticEntries,
                                ValueRange dynamicEntries, Value entryTensor);
template <typename OpOrAdaptor>
std::optional<Shape> getEntries(ShapeContext &context, OpOrAdaptor op) {
  return getEntries(context, op.getStaticEntriesAttr(), op.getDynamicEntries(),
                    op.getEntryTensor());
}

/// Returns the entries, with a constant in place of each one whose extent in
/// `shape` is constant.
Shape preferConstants(Shape entries, ArrayRef<Extent> shape);

/// Writes -1 for the only dynamic extent of a shape, unless a zero beside it
/// would make that ambiguous.
Shape inferLoneExtent(ArrayRef<Extent> shape);

/// Requires axes to be distinct and in range, and counts them from the front.
std::optional<Shape> normalizeAxes(ShapeContext &context, const Shape &axes,
                                   int64_t rank);

} // namespace mlir::ein::detail

#endif // EINC_LIB_DIALECT_EIN_OPSUPPORT_H
