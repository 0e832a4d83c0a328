//===- NamedEinsumOp.cpp - The syntax and the rule of ein.named_einsum ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "ExtentChecker.h"
#include "OpSupport.h"

#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace mlir::ein;

ParseResult NamedEinsumOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::UnresolvedOperand> inputs, values;
  SmallVector<int64_t> constants;
  SmallVector<Attribute> names;
  Builder &builder = parser.getBuilder();
  auto parseSize = [&]() -> ParseResult {
    std::string name;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual())
      return failure();
    names.push_back(builder.getStringAttr(name));
    OpAsmParser::UnresolvedOperand value;
    OptionalParseResult isValue = parser.parseOptionalOperand(value);
    constants.push_back(ShapedType::kDynamic);
    if (!isValue.has_value())
      return parser.parseInteger(constants.back());
    values.push_back(value);
    return *isValue;
  };
  FunctionType type;
  SMLoc loc = parser.getCurrentLocation();
  std::string pattern;
  if (parser.parseString(&pattern) || parser.parseOperandList(inputs) ||
      (succeeded(parser.parseOptionalKeyword("sizes")) &&
       parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                      parseSize)) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(inputs, type.getInputs(), loc, state.operands) ||
      parser.resolveOperands(values, builder.getIndexType(), state.operands))
    return failure();
  properties.pattern = builder.getStringAttr(pattern);
  properties.size_names = builder.getArrayAttr(names);
  properties.static_sizes = builder.getDenseI64ArrayAttr(constants);
  properties.operandSegmentSizes = {static_cast<int32_t>(inputs.size()),
                                    static_cast<int32_t>(values.size())};
  state.addTypes(type.getResults());
  return success();
}

void NamedEinsumOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getPatternAttr() << ' ' << getInputs();
  if (!getSizeNames().empty()) {
    auto value = getDynamicSizes().begin();
    printer << " sizes [";
    llvm::interleaveComma(
        llvm::zip(getSizeNames().getAsValueRange<StringAttr>(),
                  getStaticSizes()),
        printer, [&](auto size) {
          auto [name, constant] = size;
          printer.printKeywordOrString(name);
          if (ShapedType::isDynamic(constant))
            printer << " = " << *value++;
          else
            printer << " = " << constant;
        });
    printer << ']';
  }
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : ";
  printer.printFunctionalType(getInputs().getTypes(),
                              (*this)->getResultTypes());
}

std::optional<NamedEinsumOp::Solution>
NamedEinsumOp::solve(ShapeContext &context, Adaptor op) {
  Result<Pattern> pattern = Pattern::parse(op.getPattern());
  if (!pattern)
    return context.fail(pattern.getError().message);
  ArrayRef<int64_t> constants = op.getStaticSizes();
  if (constants.size() != op.getSizeNames().size() ||
      llvm::count(constants, ShapedType::kDynamic) !=
          llvm::size(op.getDynamicSizes()))
    return context.fail("there must be one size for each name");
  if (pattern->inputs.size() != op.getInputs().size())
    return context.fail("the pattern has ", llvm::size(pattern->inputs),
                        " operands, but got ", llvm::size(op.getInputs()));
  SmallVector<Shape> shapes;
  SmallVector<int64_t> ranks;
  for (Value input : op.getInputs()) {
    std::optional<Shape> shape = context.getShape(input);
    if (!shape)
      return std::nullopt;
    ranks.push_back(llvm::size(shapes.emplace_back(*shape)));
  }
  Result<GroupedEquation> equation = GroupedEquation::get(
      *pattern, ranks,
      llvm::to_vector_of<std::string>(
          op.getSizeNames().getAsValueRange<StringAttr>()));
  if (!equation)
    return context.fail(equation.getError().message);
  Shape given = context.getScalars(getMixedValues(
      constants, op.getDynamicSizes(), op.getSizeNames().getContext()));
  ExtentChecker checker{context};
  Solution solution{*equation, equation->solve<Extent>(shapes, given, checker)};
  checker.multiply(
      solution.getSizes(GroupedEquation::flatten(equation->output)),
      "the result has a number of elements ");
  return context.getError() ? std::nullopt : std::optional(solution);
}

std::optional<Shape> NamedEinsumOp::inferShape(ShapeContext &context,
                                               Adaptor op) {
  std::optional<Solution> solution = solve(context, op);
  if (!solution)
    return std::nullopt;
  return llvm::map_to_vector<4>(
      solution->equation.output, [&](const Labels &group) {
        return context.getPool().product(solution->getSizes(group));
      });
}
