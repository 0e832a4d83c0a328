//===- EinRTOps.cpp - The einrt dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::einrt;

#include "Dialect/EinRT/EinRTOpsDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/EinRT/EinRTOpsAttrs.cpp.inc"

namespace {
struct EinRTInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !isa<DeclareResultsOp>(op);
  }
};
} // namespace

void EinRTDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/EinRT/EinRTOps.cpp.inc"
      >();
  addAttributes<PlanAttr, SizeAttr>();
  addInterfaces<EinRTInlinerInterface>();
}

std::string einrt::getErrorPrefix(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  // Line 0 stands for the file as a whole.
  if (place && place.getLine() == 0)
    return place.getFilename().str() + ": error: ";
  auto named = loc->findInstanceOf<NameLoc>();
  if (place)
    return llvm::formatv("{0}:{1}:{2}: error: {3}",
                         place.getFilename().getValue(), place.getLine(),
                         place.getColumn(),
                         named ? named.getName().str() + ": " : "");
  if (named)
    return named.getName().str() + ": error: ";
  return "error: ";
}

std::string einrt::describePlace(Location loc) {
  std::string prefix = getErrorPrefix(loc);
  auto [file, name] = StringRef(prefix).split("error: ");
  return StringRef((file + name).str()).rtrim(": ").str();
}

void AssertOp::build(OpBuilder &builder, OperationState &state,
                     ein::ExtentBuilder &extents,
                     const ein::Requirement &requirement) {
  const ein::Message &message = requirement.message;
  Value condition = extents.getCondition(requirement.condition);
  SmallVector<StringRef> pieces(message.pieces.begin(), message.pieces.end());
  build(builder, state, condition, builder.getStrArrayAttr(pieces),
        extents.getIndices(message.numbers));
}

SmallVector<std::string> AssertOp::getLocatedPieces() {
  SmallVector<std::string> pieces(getPieces().getAsValueRange<StringAttr>());
  pieces.front().insert(0, getErrorPrefix(getLoc()));
  return pieces;
}

LogicalResult AssertOp::verify() {
  if (getPieces().size() != getNumbers().size() + 1)
    return emitOpError("needs one more piece of text than numbers");
  return success();
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

void AssertOp::applyShapeRule(ein::ShapeContext &context) {
  ein::Message message;
  for (auto [index, piece] :
       llvm::enumerate(getPieces().getAsValueRange<StringAttr>())) {
    if (index > 0)
      message << context.getScalar(getNumbers()[index - 1]);
    message << piece;
  }
  context.addRequirement(context.getScalar(getCondition()), std::move(message));
}

LogicalResult ViewOp::verify() {
  auto rank = static_cast<size_t>(getType().getRank());
  if (getSizes().size() != rank ||
      getStrides().size() != (getOffset() ? rank : 0))
    return emitOpError("needs a size and a stride for each axis of the result");
  return success();
}

void ViewOp::applyShapeRule(ein::ShapeContext &context) {
  context.setShape(*this, context.getScalars(getAsOpFoldResult(getSizes())));
}

std::optional<ein::Layout> ViewOp::inferLayout(ein::ShapeContext &context,
                                               const ein::Layout &source) {
  if (!source.isDense())
    return std::nullopt;
  ein::Shape shape = context.getRankedShape(*this);
  if (!getOffset())
    return ein::Layout::getRowMajor(shape, source.offset);
  return ein::Layout{shape, context.getScalars(getAsOpFoldResult(getStrides())),
                     source.offset + context.getScalar(getOffset())};
}

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &argument : getArgumentsMutable()) {
    if (isa<MemRefType>(argument.get().getType())) {
      effects.emplace_back(MemoryEffects::Read::get(), &argument);
      effects.emplace_back(MemoryEffects::Write::get(), &argument);
    }
  }
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getKernelAttr());
  if (!kernel || kernel.getNumArguments() !=
                     getArguments().size() + (getThreads() ? 3 : 2))
    return emitOpError("needs a function of its arguments, ")
           << (getThreads() ? "a part, a count and a thread"
                            : "a part and a count");
  return success();
}

#define GET_OP_CLASSES
#include "Dialect/EinRT/EinRTOps.cpp.inc"
