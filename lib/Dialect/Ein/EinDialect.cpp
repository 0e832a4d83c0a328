//===- EinDialect.cpp - The ein dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "OpSupport.h"
#include "Tiling.h"
#include "UpstreamRules.h"
#include "ValueBounds.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::ein;

#include "Dialect/Ein/EinInterfaces.cpp.inc"
#include "Dialect/Ein/EinOpsDialect.cpp.inc"

namespace {
struct EinInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct EinDialectVersion : DialectVersion {
  explicit EinDialectVersion(uint64_t number) : number(number) {}

  uint64_t number;
};

struct EinBytecodeInterface : BytecodeDialectInterface {
  explicit EinBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  /// Raise this when the encoding or the meaning of an op changes, and convert
  /// older files in `upgradeFromVersion`.
  static constexpr uint64_t kVersion = 3;
  /// The first version whose einsums hold a semiring.
  static constexpr uint64_t kVersionWithSemirings = 3;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kVersion)
      return std::make_unique<EinDialectVersion>(version);
    reader.emitError() << "the file has version " << version
                       << " of the ein dialect, but this tool reads up to "
                       << kVersion;
    return nullptr;
  }
};
} // namespace

LogicalResult EinsumOp::readProperties(DialectBytecodeReader &reader,
                                       OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  if (failed(reader.readAttribute(properties.equation)) ||
      failed(reader.readOptionalAttribute(properties.path)))
    return failure();
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<EinDialect>();
  if (failed(version) ||
      static_cast<const EinDialectVersion *>(*version)->number <
          EinBytecodeInterface::kVersionWithSemirings)
    return success();
  return reader.readAttribute(properties.semiring);
}

void EinsumOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getEquationAttr());
  writer.writeOptionalAttribute(getPathAttr());
  writer.writeAttribute(getSemiringAttr());
}

void EinDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Ein/EinOps.cpp.inc"
      >();
  addInterfaces<EinBytecodeInterface, EinInlinerInterface>();
}

// Bytecode holds a dialect's attributes as text, so this upgrades it too.
Attribute EinDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  std::string equation;
  if (parser.parseKeyword("equation") || parser.parseLess() ||
      parser.parseString(&equation) || parser.parseGreater())
    return {};
  return parser.getBuilder().getStringAttr(equation);
}

void EinDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  ein::detail::populateShapeFolds(patterns);
  ein::detail::populateViewFolds(patterns);
  ein::detail::populateEinsumFolds(patterns);
}

int64_t ein::getElementBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getElementBytes(complex.getElementType());
  if (!element.isIntOrFloat())
    return sizeof(int64_t);
  return static_cast<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)));
}

Type ein::getAccumulatorType(Type element) {
  return element.isF16() || element.isBF16()
             ? Float32Type::get(element.getContext())
             : element;
}

Operation *EinDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult EinDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned argIndex,
                                                   NamedAttribute attribute) {
  if (attribute.getName() != kSizeHintAttrName)
    return op->emitError("unknown argument attribute ") << attribute.getName();
  auto hint = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
  auto type = dyn_cast<ShapedType>(
      cast<FunctionOpInterface>(op).getArgumentTypes()[argIndex]);
  if (!hint || !type || !type.hasRank() || hint.size() != type.getRank() ||
      llvm::any_of(hint.asArrayRef(), [](int64_t size) { return size < 0; }))
    return op->emitError()
           << kSizeHintAttrName << " of argument " << argIndex
           << " must be an array<i64> with a size for each axis";
  return success();
}

void ein::registerEinDialect(DialectRegistry &registry) {
  registry.insert<EinDialect, einrt::EinRTDialect>();
  registerTilingModels(registry);
  registerUpstreamRules(registry);
  registerValueBounds(registry);
}

static ParseResult parseSharedType(OpAsmParser &parser, Type &input,
                                   Type &result) {
  if (parser.parseType(input))
    return failure();
  result = input;
  return succeeded(parser.parseOptionalArrow()) ? parser.parseType(result)
                                                : success();
}

static void printSharedType(OpAsmPrinter &printer, Operation *, Type input,
                            Type result) {
  printer << input;
  if (result != input)
    printer << " -> " << result;
}

static ParseResult parseEquationText(OpAsmParser &parser, IntegerAttr &semiring,
                                     StringAttr &equation) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword = getKeyword(Semiring::PlusTimes);
  (void)parser.parseOptionalKeyword(&keyword);
  Result<Semiring> found = findSemiring(keyword);
  if (!found)
    return parser.emitError(loc, found.getError().message);
  semiring =
      parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(*found));
  return parser.parseAttribute(equation, parser.getBuilder().getNoneType());
}

/// Prints an equation without escapes, so that letters beyond ASCII stay
/// readable. Only a valid op is printed in this form, and its equation holds no
/// quote or backslash.
static void printEquationText(OpAsmPrinter &printer, EinsumOp op, IntegerAttr,
                              StringAttr equation) {
  if (op.getSemiring() != Semiring::PlusTimes)
    printer.getStream() << getKeyword(op.getSemiring()) << ' ';
  printer << '"';
  for (char byte : equation.getValue())
    printer.getStream() << (llvm::isSpace(byte) ? ' ' : byte);
  printer << '"';
}

#define GET_OP_CLASSES
#include "Dialect/Ein/EinOps.cpp.inc"
