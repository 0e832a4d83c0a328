//===- KernelOps.cpp - Syntax and structure of kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::einrt;

//===----------------------------------------------------------------------===//
// PlanAttr
//===----------------------------------------------------------------------===//

static bool hasFields(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list ? llvm::any_of(list, hasFields)
              : isa<DictionaryAttr, PlanAttr>(value);
}

/// Prints a field's value without the types of its integers. A dictionary or
/// list that holds a dictionary takes one line for each entry.
static void printField(AsmPrinter &printer, Attribute value) {
  auto printEntries = [&](auto entries, bool breaksLines, auto printEntry) {
    if (!breaksLines)
      return llvm::interleaveComma(entries, printer, printEntry);
    printer.increaseIndent();
    llvm::interleave(
        entries,
        [&](auto entry) {
          printer.printNewline();
          printEntry(entry);
        },
        [&] { printer << ','; });
    printer.decreaseIndent();
    printer.printNewline();
  };
  if (auto fields = dyn_cast<DictionaryAttr>(value)) {
    printer << '{';
    printEntries(fields,
                 llvm::any_of(fields,
                              [](NamedAttribute field) {
                                return hasFields(field.getValue());
                              }),
                 [&](NamedAttribute field) {
                   printer.printKeywordOrString(field.getName());
                   printer << " = ";
                   printField(printer, field.getValue());
                 });
    printer << '}';
  } else if (auto list = dyn_cast<ArrayAttr>(value)) {
    printer << '[';
    printEntries(list, hasFields(list),
                 [&](Attribute entry) { printField(printer, entry); });
    printer << ']';
  } else if (auto plan = dyn_cast<PlanAttr>(value)) {
    printer << "#einrt.plan";
    plan.print(printer);
  } else if (auto integer = dyn_cast<IntegerAttr>(value);
             integer && integer.getType().isSignlessInteger(64)) {
    printer << integer.getInt();
  } else {
    printer << value;
  }
}

void PlanAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printKeywordOrString(getFamily());
  printer << ' ';
  printField(printer, getFields());
  printer << '>';
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  std::string family;
  DictionaryAttr fields;
  if (parser.parseLess() || parser.parseKeywordOrString(&family) ||
      parser.parseAttribute(fields) || parser.parseGreater())
    return {};
  return get(parser.getContext(), family, fields);
}

//===----------------------------------------------------------------------===//
// KernelOp
//===----------------------------------------------------------------------===//

ParseResult einrt::parseMap(OpAsmParser &parser, AffineMapAttr &attribute) {
  AffineMap map;
  if (parser.parseAffineMap(map))
    return failure();
  attribute = AffineMapAttr::get(map);
  return success();
}

void einrt::printMap(OpAsmPrinter &printer, Operation *, AffineMapAttr map) {
  printer.getStream() << map.getValue();
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sizes = parser.getBuilder().getArrayAttr({});
  SmallVector<OpAsmParser::Argument> arguments;
  auto has = [&](StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  };
  Region &body = *state.addRegion();
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                               /*allowType=*/true) ||
      (has("sizes") && parser.parseAttribute(properties.sizes)) ||
      (has("if") && parseMap(parser, properties.guard)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(body, arguments, /*enableNameShadowing=*/true) ||
      (has("plan") && parser.parseAttribute(properties.plan)))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return success();
}

void KernelOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  llvm::interleaveComma(
      getBody()->getArguments(), printer,
      [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ')';
  if (!getSizes().empty())
    printer << " sizes " << getSizes();
  if (getGuard()) {
    printer << " if ";
    printMap(printer, *this, getGuardAttr());
  }
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           getAttributeNames());
  printer << ' ';
  printer.printRegion(getBodyRegion(), /*printEntryBlockArgs=*/false);
  if (PlanAttr plan = getPlanAttr()) {
    printer << " plan ";
    printField(printer, plan);
  }
}

/// Checks that a map has some dimensions and the kernel's sizes as symbols, and
/// that it only adds and multiplies.
static LogicalResult verifyMap(Operation *op, AffineMap map, size_t dimensions,
                               size_t sizes, bool isList = false) {
  if (map.getNumDims() != dimensions || map.getNumSymbols() != sizes ||
      (!isList && map.getNumResults() != 1))
    return op->emitOpError("needs a map of ")
           << dimensions << " dimensions and " << sizes << " symbols"
           << (isList ? "" : " to one result");
  bool divides = false;
  for (AffineExpr result : map.getResults())
    result.walk([&](AffineExpr part) {
      divides |= isa<AffineBinaryOpExpr>(part) &&
                 part.getKind() != AffineExprKind::Add &&
                 part.getKind() != AffineExprKind::Mul;
    });
  if (divides)
    return op->emitOpError("needs a map that only adds and multiplies");
  return success();
}

static bool areDistinctLoops(ArrayRef<int64_t> loops, NestOp nest) {
  return llvm::all_of(loops, [&](int64_t loop) {
    return loop >= 0 && loop < nest.getNumLoops() &&
           llvm::count(loops, loop) == 1;
  });
}

static LogicalResult verifyOrderedWrite(OrderedWriteOp write, NestOp nest,
                                        size_t sizes) {
  if (!areDistinctLoops(write.getLoops(), nest))
    return write.emitOpError("needs distinct loops of its nest");
  if (!llvm::hasSingleElement(nest->getBlock()->getOps<NestOp>()) ||
      !nest.getShared().empty() ||
      llvm::count_if(*nest.getBody(),
                     llvm::IsaPred<OrderedWriteOp, SumOp, WriteOp>) > 1)
    return write.emitOpError(
        "needs a kernel without a sum, another write or shared loops");
  return verifyMap(write, write.getMap(),
                   nest.getNumLoops() + write.getIndices().size(), sizes);
}

/// Checks that a nest's two sums are the levels of one.
static LogicalResult verifyLevels(SumOp inner, SumOp outer) {
  auto addsProducts = [](SumOp sum) {
    return sum.getKind() == "add" && sum.getFactors().size() == 2 &&
           (sum.getType().isF32() || sum.getType().isInteger(32));
  };
  if (!addsProducts(inner) || !addsProducts(outer) ||
      !outer.getType().isF32() || outer.getUpdate().value_or("fma") != "fma")
    return outer.emitOpError("may be a second sum only if it adds products of "
                             "f32, and the first adds products of f32 or i32");
  SetVector<Operation *> users(llvm::from_range, inner->getUsers());
  for (size_t next = 0; next < users.size(); ++next) {
    if (isa<WriteOp>(users[next]))
      return inner.emitOpError(
          "may be used only by the factors of the second sum");
    if (users[next] != outer)
      users.insert_range(users[next]->getUsers());
  }
  return success();
}

static LogicalResult verifyNest(NestOp nest, NestOp first, size_t sizes) {
  if (failed(verifyMap(nest, nest.getExtents(), 0, sizes, /*isList=*/true)))
    return failure();
  for (Operation &op : *nest.getBody())
    if (isa<ReadOp, PositionOp, GatherOp, WriteOp>(op) &&
        failed(verifyMap(&op, op.getAttrOfType<AffineMapAttr>("map").getValue(),
                         isa<GatherOp>(op) ? op.getNumOperands() - 1
                                           : nest.getNumLoops(),
                         sizes)))
      return failure();
  for (auto write : nest.getOps<OrderedWriteOp>())
    if (failed(verifyOrderedWrite(write, nest, sizes)))
      return failure();
  auto sums = llvm::to_vector(nest.getOps<SumOp>());
  if ((nest.getOps<WriteOp>().empty() &&
       nest.getOps<OrderedWriteOp>().empty()) ||
      sums.size() > 2)
    return nest.emitOpError("needs a write, and at most two sums");
  if (sums.size() == 2 && failed(verifyLevels(sums[0], sums[1])))
    return failure();

  auto getSharedExtents = [](NestOp of) {
    return llvm::map_to_vector(of.getShared(), [&](int64_t loop) {
      return of.getExtents().getResult(loop);
    });
  };
  if (!areDistinctLoops(nest.getShared(), nest) ||
      getSharedExtents(nest) != getSharedExtents(first))
    return nest.emitOpError(
        "needs distinct shared loops, with the extents of the first nest's");
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  for (auto size : getSizes().getAsRange<SizeAttr>())
    if (size.getMin() > size.getMax())
      return emitOpError("has a size whose 'min' is above its 'max'");
  size_t sizes = getSizes().size();
  if (getGuard() && failed(verifyMap(*this, *getGuard(), 0, sizes)))
    return failure();
  if (getOps<NestOp>().empty() || !llvm::all_of(*getBody(), [](Operation &op) {
        return isa<NestOp, TemporaryOp>(op) ||
               op.hasTrait<OpTrait::ConstantLike>();
      }))
    return emitOpError(
        "needs a body of nests, beside temporaries and constants");
  for (NestOp nest : getOps<NestOp>())
    if (failed(verifyNest(nest, *getOps<NestOp>().begin(), sizes)))
      return failure();
  const auto *generator = dyn_cast<KernelVerifier>((*this)->getDialect());
  return generator ? generator->verify(*this) : success();
}

//===----------------------------------------------------------------------===//
// ReadOp
//===----------------------------------------------------------------------===//

ParseResult einrt::parseReadTypes(OpAsmParser &parser, Type &result,
                                  Type &buffer) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  Type element = result;
  if (succeeded(parser.parseOptionalKeyword("of")) && parser.parseType(element))
    return failure();
  buffer = parser.getChecked<UnrankedMemRefType>(loc, element, Attribute());
  return success(buffer != nullptr);
}

void einrt::printReadTypes(OpAsmPrinter &printer, Operation *, Type result,
                           Type buffer) {
  printer << result;
  if (Type element = getElementTypeOrSelf(buffer); element != result)
    printer << " of " << element;
}

LogicalResult ReadOp::verify() {
  Type element = getElementTypeOrSelf(getBuffer());
  if (element == getType() || (element.isBF16() && getType().isF32()))
    return success();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  auto word = dyn_cast<IntegerType>(getType());
  if (!word || bits < CHAR_BIT || word.getWidth() <= bits ||
      word.getWidth() % bits != 0)
    return emitOpError("must read an element of its buffer, or an integer that "
                       "holds several of them");
  return success();
}

//===----------------------------------------------------------------------===//
// SumOp
//===----------------------------------------------------------------------===//

/// The element in which a sum of some type, or each of its parts, accumulates.
static std::optional<ein::Element> getAccumulator(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    type = complex.getElementType();
  return type.isIndex() ? ein::Element::I64 : ein::getElement(type);
}

const ein::Update *einrt::findPlainUpdate(Type type, ein::Semiring semiring) {
  std::optional<ein::Element> element = getAccumulator(type);
  return element
             ? ein::findPortableUpdate(ein::Arithmetic::of(*element, semiring))
             : nullptr;
}

static ein::Arithmetic getByteArithmetic(ArrayRef<bool> isSigned) {
  auto getByte = [](bool hasSign) {
    return hasSign ? ein::Element::I8 : ein::Element::U8;
  };
  return {getByte(isSigned.front()), getByte(isSigned.back()),
          ein::Element::I32};
}

const ein::Update *SumOp::findUpdate() {
  std::optional<ein::Element> total = getAccumulator(getType());
  if (!total || getFactors().size() != 2)
    return nullptr;
  if (std::optional<StringRef> name = getUpdate())
    return ein::findNamedUpdate(*name, *total);
  if (std::optional<ArrayRef<bool>> isSigned = getSignedBytes())
    return ein::findPortableUpdate(getByteArithmetic(*isSigned));
  return findPlainUpdate(getType());
}

bool SumOp::swapsFactors() {
  std::optional<ArrayRef<bool>> isSigned = getSignedBytes();
  return isSigned ? !(findUpdate()->arithmetic == getByteArithmetic(*isSigned))
                  : getSwapped();
}

// `update` and `signed_bytes` exclude each other, so they share one place in
// bytecode, and `swapped` follows only an update. A sum without an update is
// thus encoded as it was before sums could name one.
LogicalResult SumOp::readProperties(DialectBytecodeReader &reader,
                                    OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  Attribute terms;
  if (failed(reader.readAttribute(properties.identity)) ||
      failed(reader.readAttribute(properties.kind)) ||
      failed(reader.readAttribute(properties.loops)) ||
      failed(reader.readOptionalAttribute(terms)))
    return failure();
  if (!terms)
    return success();
  if ((properties.update = dyn_cast<StringAttr>(terms)))
    return reader.readOptionalAttribute(properties.swapped);
  if ((properties.signed_bytes = dyn_cast<DenseBoolArrayAttr>(terms)))
    return success();
  return reader.emitError("expected a sum's update, but got ") << terms;
}

void SumOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getIdentityAttr());
  writer.writeAttribute(getKindAttr());
  writer.writeAttribute(getLoopsAttr());
  if (!getUpdateAttr())
    return writer.writeOptionalAttribute(getSignedBytesAttr());
  writer.writeOptionalAttribute(getUpdateAttr());
  writer.writeOptionalAttribute(getSwappedAttr());
}

/// The kind by which an update combines its terms.
static vector::CombiningKind getCombiningKind(ein::Arithmetic arithmetic) {
  using Kind = vector::CombiningKind;
  bool isFloat = ein::getInfo(arithmetic.total).kind == 'f';
  switch (arithmetic.semiring) {
  case ein::Semiring::PlusTimes:
    return arithmetic.total == ein::Element::I1 ? Kind::OR : Kind::ADD;
  case ein::Semiring::MaxPlus:
    return isFloat ? Kind::MAXIMUMF : Kind::MAXSI;
  case ein::Semiring::MinPlus:
    return isFloat ? Kind::MINIMUMF : Kind::MINSI;
  case ein::Semiring::UnsignedMaxPlus:
    return Kind::MAXUI;
  case ein::Semiring::UnsignedMinPlus:
    return Kind::MINUI;
  case ein::Semiring::Log:
  case ein::Semiring::Product:
    break;
  }
  llvm_unreachable("no update computes in this semiring");
}

static LogicalResult verifyUpdate(SumOp op, vector::CombiningKind kind) {
  if (op.getFactors().size() != 2 || op.getSignedBytes())
    return op.emitOpError(
        "needs two factors, and no 'signed_bytes', to name an update");
  const ein::Update *update = op.findUpdate();
  if (!update)
    return op.emitOpError("names the update ")
           << op.getUpdateAttr() << ", but none of that name accumulates in "
           << op.getType();
  if (vector::CombiningKind own = getCombiningKind(update->arithmetic);
      own != kind)
    return op.emitOpError("combines by '")
           << op.getKind() << "', but its update " << op.getUpdateAttr()
           << " by '" << vector::stringifyCombiningKind(own) << "'";
  return success();
}

static bool canCombine(vector::CombiningKind kind, Type type) {
  using Kind = vector::CombiningKind;
  if (isa<ComplexType>(type))
    return kind == Kind::ADD;
  bool needsFloats = llvm::is_contained(
      {Kind::MINNUMF, Kind::MAXNUMF, Kind::MINIMUMF, Kind::MAXIMUMF}, kind);
  return kind == Kind::ADD || kind == Kind::MUL ||
         needsFloats == isa<FloatType>(type);
}

LogicalResult SumOp::verify() {
  std::optional<vector::CombiningKind> kind =
      vector::symbolizeCombiningKind(getKind());
  if (!kind)
    return emitOpError("has the unknown kind '") << getKind() << "'";
  if (!canCombine(*kind, getType()))
    return emitOpError("cannot combine ")
           << getType() << " by '" << getKind() << "'";
  auto adds = getType().isInteger(1) ? vector::CombiningKind::OR
                                     : vector::CombiningKind::ADD;
  if (getUpdate() && failed(verifyUpdate(*this, *kind)))
    return failure();
  if (!getUpdate() && getSwapped())
    return emitOpError("needs an update for 'swapped'");
  if (!getUpdate() && getFactors().size() > (kind == adds ? 2 : 1))
    return emitOpError("takes one factor, or two if it adds");
  if (getSignedBytes() &&
      (getSignedBytes()->size() != 2 || getFactors().size() != 2 ||
       !getType().isInteger(32)))
    return emitOpError(
        "needs two factors of i32 for 'signed_bytes', and an entry for each");
  auto complex = dyn_cast<ComplexType>(getType());
  if (getIdentity().getType() !=
      (complex ? complex.getElementType() : getType()))
    return emitOpError("needs an identity of its own type");
  if (!areDistinctLoops(getLoops(), getParentOp()))
    return emitOpError("needs distinct loops of its nest");
  return success();
}

//===----------------------------------------------------------------------===//
// CallOp
//===----------------------------------------------------------------------===//

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  auto fits = [](Type given, Type taken) {
    auto buffer = dyn_cast<MemRefType>(given);
    return buffer
               ? buffer.getLayout().isIdentity() &&
                     taken == UnrankedMemRefType::get(buffer.getElementType(),
                                                      buffer.getMemorySpace())
               : given == taken && !isa<BaseMemRefType>(given);
  };
  if (!kernel || kernel.getSizes().size() != getSizes().size() ||
      !llvm::all_of_zip(getArguments().getTypes(),
                        kernel.getBody()->getArgumentTypes(), fits))
    return emitOpError("needs a kernel that takes its arguments and sizes");
  return success();
}
