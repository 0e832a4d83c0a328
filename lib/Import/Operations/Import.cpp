//===- Import.cpp - Importing a list of operations ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Signs.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Operations.h"
#include "Layers/ComplexNumbers.h"
#include "Layers/StridedViews.h"
#include "Operations/Invocation.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
namespace json = llvm::json;

namespace {
class ListImporter {
public:
  explicit ListImporter(func::FuncOp function);

  LogicalResult import(const json::Object &list);

private:
  Tensor addParameter(ArrayRef<int64_t> shape, ArrayRef<int64_t> hints,
                      Type element, bool isUnsigned);
  void addSymbol(const json::Value &entry);
  Tensor addArgument(Invocation &op);
  void addOperation(const json::Value &entry, const json::Array &files);
  void translate(Invocation &op, const Translation &row);

  func::FuncOp function;
  TensorBuilder builder;
  Translations table;
  Shape symbols;
  SmallVector<SignedTensor> values, results;
};
} // namespace

ListImporter::ListImporter(func::FuncOp function)
    : function(function), builder(function.getLoc(), function.addEntryBlock()) {
  addPointwiseTranslations(table);
  addViewTranslations(table);
  addLookupTranslations(table);
  addReductionTranslations(table);
  addLayerTranslations(table);
  table["argument"] = {"", "", [&](Invocation &op) { return addArgument(op); }};
  table["result"] = {"x", "bifc", [&](Invocation &op) {
                       results.push_back(op.inputs.front());
                       return Tensor();
                     }};
}

Tensor ListImporter::addParameter(ArrayRef<int64_t> shape,
                                  ArrayRef<int64_t> hints, Type element,
                                  bool isUnsigned) {
  NamedAttrList attributes;
  if (isUnsigned)
    attributes.set(kUnsignedAttrName, builder.getUnitAttr());
  if (ShapedType::isDynamicShape(shape))
    attributes.set(EinDialect::kSizeHintAttrName,
                   builder.getDenseI64ArrayAttr(hints));
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(position, RankedTensorType::get(shape, element),
                                attributes.getDictionary(builder.getContext()),
                                builder.getLoc());
  return {builder, function.getArgument(position)};
}

/// A symbol is the first extent of an argument without elements. So the runtime
/// gives hot sizes their own code, as it does for any shape.
void ListImporter::addSymbol(const json::Value &entry) {
  if (!entry.getAsObject())
    return builder.fail("a symbol must be an object");
  Invocation symbol(builder, *entry.getAsObject(), {});
  Tensor carrier = addParameter({ShapedType::kDynamic, 0},
                                {symbol.getInteger("hint", 0, INT64_MAX), 0},
                                builder.getI8Type(), /*isUnsigned=*/false);
  Extent size = carrier.getShape().front();
  int64_t least = symbol.getInteger("least", 0, INT64_MAX);
  builder.require(ge(size, least), "size ", llvm::size(symbols), " is ", size,
                  ", but must be at least ", least);
  symbols.push_back(size);
}

/// An argument with strides is passed as the list of all elements that it
/// spans. An extent of the function's type is static only if no symbol was
/// written for it, so that a caller knows that type without asking.
Tensor ListImporter::addArgument(Invocation &op) {
  Type element = op.getElement("element");
  Shape shape = op.getShape(), strides, stored = shape;
  bool hasStrides = op.find("strides");
  if (hasStrides)
    strides = op.getExtents("strides", shape.size());
  if (builder.hasFailed())
    return {};
  auto isSymbolic = [](const json::Value &entry) { return entry.getAsArray(); };
  const json::Array &written = *op.find("shape")->getAsArray();
  auto isDynamic = llvm::map_to_vector(
      written, [&](const json::Value &entry) { return !!isSymbolic(entry); });
  Extent lowest;
  if (hasStrides) {
    StridedSpan span(builder.getPool(), shape, strides);
    lowest = span.lowest;
    stored = {span.length};
    isDynamic = {llvm::any_of(written, isSymbolic) ||
                 llvm::any_of(*op.find("strides")->getAsArray(), isSymbolic)};
  }
  SmallVector<int64_t> sizes, hints;
  for (auto [extent, varies] : llvm::zip(stored, isDynamic)) {
    hints.push_back(std::max<int64_t>(extent.estimate(), 0));
    sizes.push_back(varies ? ShapedType::kDynamic : hints.back());
  }
  Tensor x = addParameter(sizes, hints, element, *op.yieldsUnsigned);
  Shape given = x.getShape();
  for (auto [wanted, extent] : llvm::zip(stored, given))
    builder.require(eq(extent, wanted), "the buffer must have shape ", stored,
                    ", but has ", given);
  return hasStrides ? viewWithStrides(x, shape, strides, lowest * -1)
                    : x.reshape(shape);
}

static char getKindLetter(Tensor x) {
  if (isComplex(x))
    return 'c';
  if (isFloat(x))
    return 'f';
  return x.getElement().isInteger(1) ? 'b' : 'i';
}

static std::string spellElement(const SignedTensor &value) {
  std::string name = value.isUnsigned ? "u" : "";
  llvm::raw_string_ostream(name) << value.tensor.getElement();
  return name;
}

/// Checks the inputs against their row, and converts them as that asks. Returns
/// the first input that is data, as it was.
static SignedTensor prepareInputs(Invocation &op, const Translation &row) {
  TensorBuilder &b = op.builder;
  StringRef letters = row.inputs;
  bool repeats = letters.consume_back("+"),
       isOptional = letters.consume_back("?");
  size_t count = op.inputs.size();
  if (count + isOptional < letters.size() ||
      (count > letters.size() && !repeats)) {
    b.fail("cannot take " + Twine(count) + (count == 1 ? " input" : " inputs"));
    return {};
  }
  SignedTensor data;
  for (auto [index, input] : llvm::enumerate(op.inputs)) {
    StringRef letter = letters.substr(std::min(index, letters.size() - 1), 1);
    bool isData = letter == "x" || letter == "w";
    if (!(isData ? row.kinds : letter).contains(getKindLetter(input.tensor)))
      b.fail("input " + Twine(index) + " cannot be of " + spellElement(input));
    if (isData && !data.tensor)
      data = input;
    if (isData && (input.isUnsigned != data.isUnsigned ||
                   input.tensor.getElement() != data.tensor.getElement()))
      b.fail("the inputs must have one element type, but have " +
             spellElement(data) + " and " + spellElement(input));
    if (b.hasFailed())
      return {};
    if (letter == "w")
      input.tensor = input.tensor.widen();
    if (letter == "i")
      input = {{b, b.convert(input.tensor, b.getI64Type(), input.isUnsigned)}};
  }
  return data;
}

void ListImporter::translate(Invocation &op, const Translation &row) {
  SignedTensor data = prepareInputs(op, row);
  Tensor result = builder.hasFailed() ? Tensor() : row.build(op);
  op.checkAllRead();
  if (builder.hasFailed() || !result)
    return;
  if (row.inputs.contains('w') && isFloat(result) && isFloat(data.tensor))
    result = result.to(data.tensor.getElement());
  values.push_back(
      {result, op.yieldsUnsigned.value_or(data.isUnsigned &&
                                          result.getElement() ==
                                              data.tensor.getElement())});
  for (Tensor further : op.moreResults)
    values.push_back({further});
}

void ListImporter::addOperation(const json::Value &entry,
                                const json::Array &files) {
  enum : uint8_t { Name, Inputs, Attributes, File, Line, NumFields };
  builder.setLoc(function.getLoc());
  const json::Array *fields = entry.getAsArray();
  auto getIndex = [](const json::Value &value, size_t count) {
    std::optional<uint64_t> index = value.getAsUINT64();
    return index < count ? index : std::nullopt;
  };
  if (!fields || fields->size() != NumFields ||
      !(*fields)[Name].getAsString() || !(*fields)[Inputs].getAsArray() ||
      !(*fields)[Attributes].getAsObject() ||
      !getIndex((*fields)[File], files.size()) ||
      !getIndex((*fields)[Line], UINT32_MAX))
    return builder.fail("an operation must list its name, its inputs, its "
                        "attributes, the number of its file, and its line");
  StringRef name = *(*fields)[Name].getAsString();
  builder.setLoc(NameLoc::get(
      builder.getStringAttr(name),
      FileLineColLoc::get(
          builder.getContext(),
          files[*(*fields)[File].getAsUINT64()].getAsString().value_or(""),
          *(*fields)[Line].getAsUINT64(), /*column=*/0)));
  auto row = table.find(name);
  if (row == table.end())
    return builder.fail("there is no operation '" + name + "'");
  Invocation op(builder, *(*fields)[Attributes].getAsObject(), symbols);
  for (const json::Value &input : *(*fields)[Inputs].getAsArray()) {
    std::optional<uint64_t> index = getIndex(input, values.size());
    if (!index)
      return builder.fail("an input must be the number of an earlier value");
    op.inputs.push_back(values[*index]);
  }
  translate(op, row->second);
}

LogicalResult ListImporter::import(const json::Object &list) {
  const json::Array *files = list.getArray("files"),
                    *declared = list.getArray("symbols"),
                    *operations = list.getArray("operations");
  if (list.getInteger("einc") != 1 || !files || !declared || !operations)
    return builder.emitError("expected \"einc\": 1, and the lists \"files\", "
                             "\"symbols\" and \"operations\"");
  for (const json::Value &symbol : *declared)
    addSymbol(symbol);
  for (const json::Value &operation : *operations)
    if (!builder.hasFailed())
      addOperation(operation, *files);
  if (builder.hasFailed())
    return failure();
  auto returned = llvm::map_to_vector(
      results, [](const SignedTensor &result) { return Value(result.tensor); });
  func::ReturnOp::create(builder, function.getLoc(), returned);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(returned).getTypes()));
  for (auto [index, result] : llvm::enumerate(results))
    if (result.isUnsigned)
      function.setResultAttr(index, kUnsignedAttrName, builder.getUnitAttr());
  builder.finish();
  return success();
}

bool ein::isOperationList(StringRef bytes) {
  bytes = bytes.ltrim();
  return bytes.consume_front("{") && bytes.ltrim().starts_with("\"einc\"");
}

/// Whether JSON nests so deeply that its parser could overflow the stack.
static bool nestsTooDeeply(StringRef text) {
  constexpr int kMaxDepth = 512;
  int depth = 0;
  bool isInString = false;
  for (size_t index = 0; index < text.size() && depth <= kMaxDepth; ++index) {
    char letter = text[index];
    if (letter == '"')
      isInString = !isInString;
    else if (isInString)
      index += letter == '\\';
    else
      depth +=
          (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
  }
  return depth > kMaxDepth;
}

OwningOpRef<ModuleOp> ein::importOperations(StringRef bytes, StringRef name,
                                            MLIRContext &context) {
  Location loc = FileLineColLoc::get(&context, name, 0, 0);
  llvm::Expected<json::Value> list =
      nestsTooDeeply(bytes) ? llvm::createStringError("it nests too deeply")
                            : json::parse(bytes);
  if (!list || !list->getAsObject()) {
    emitError(loc, "cannot read the list of operations: ")
        << (list ? "it is no object" : toString(list.takeError()));
    return nullptr;
  }
  context.loadDialect<EinDialect, einrt::EinRTDialect, arith::ArithDialect,
                      complex::ComplexDialect, func::FuncDialect,
                      linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                      tensor::TensorDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto function =
      func::FuncOp::create(loc, "main", FunctionType::get(&context, {}, {}));
  module->push_back(function);
  if (failed(ListImporter(function).import(*list->getAsObject())))
    return nullptr;
  return module;
}
