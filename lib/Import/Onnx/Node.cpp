//===- Node.cpp - What a converter sees -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/Node.h"
#include "Onnx/TensorReader.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using onnx::AttributeProto;

int64_t Node::getNumOutputs() const {
  int count = proto.output_size();
  while (count > 0 && proto.output(count - 1).empty() &&
         proto.op_type() != "Split")
    --count;
  return count;
}

bool Node::hasFloats(size_t index) const {
  if ((*this)[index] && !isFloat(inputs[index]))
    builder.fail("input " + Twine(index) + " must have a floating-point type");
  return !builder.hasFailed();
}

bool Node::hasRank(size_t index, int64_t least, int64_t greatest) const {
  if (int64_t rank = (*this)[index] ? (*this)[index].getRank() : least;
      rank < least || rank > greatest)
    builder.fail("input " + Twine(index) + " must have rank " + Twine(least) +
                 (least < greatest ? " to " + std::to_string(greatest) : "") +
                 ", but has rank " + Twine(rank));
  return !builder.hasFailed();
}

void Node::requireInputs(ArrayRef<size_t> indices) const {
  for (size_t index : indices)
    if (!(*this)[index])
      builder.fail("input " + Twine(index) + " is missing");
}

void Node::refuseInputs(size_t first, ArrayRef<StringRef> names) const {
  for (size_t index = first; index < inputs.size(); ++index)
    if (inputs[index])
      builder.fail("input " +
                   (index - first < names.size()
                        ? "'" + names[index - first].str() + "'"
                        : std::to_string(index)) +
                   " is not supported");
}

void Node::refuseAttribute(StringRef name, int64_t supported) const {
  if (getInt(name, supported) != supported)
    builder.fail("attribute '" + name + "' is supported only as " +
                 Twine(supported));
}

void Node::refuseOtherAttributes(ArrayRef<StringRef> known) const {
  for (const AttributeProto &attribute : proto.attribute())
    if (!llvm::is_contained(known, StringRef(attribute.name())))
      builder.fail("attribute '" + attribute.name() + "' is not supported");
}

const AttributeProto *Node::find(StringRef name) const {
  for (const AttributeProto &attribute : proto.attribute())
    if (attribute.name() == name)
      return &attribute;
  return nullptr;
}

const AttributeProto *Node::find(StringRef name, int type) const {
  const AttributeProto *attribute = find(name);
  if (attribute && attribute->type() != type)
    builder.fail("attribute '" + name + "' must have type " +
                 AttributeProto::AttributeType_Name(
                     static_cast<AttributeProto::AttributeType>(type)));
  return attribute;
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> otherwise) const {
  if (const AttributeProto *attribute = find(name, AttributeProto::INT))
    return attribute->i();
  if (!otherwise)
    builder.fail("attribute '" + name + "' is missing");
  return otherwise.value_or(1);
}

double Node::getFloat(StringRef name, double otherwise) const {
  const AttributeProto *attribute = find(name, AttributeProto::FLOAT);
  return attribute ? attribute->f() : otherwise;
}

StringRef Node::getString(StringRef name, StringRef otherwise) const {
  const AttributeProto *attribute = find(name, AttributeProto::STRING);
  return attribute ? StringRef(attribute->s()) : otherwise;
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) const {
  StringRef choice = getString(name, choices.front());
  if (llvm::is_contained(choices, choice))
    return choice;
  builder.fail("attribute '" + name + "' is '" + choice +
               "', but must be one of: " + llvm::join(choices, ", "));
  return choices.front();
}

bool Node::namesUnsigned(StringRef name) const {
  return isUnsignedElement(getInt(name));
}

Shape Node::getAxesOrAll(size_t input, int64_t rank, int64_t count) const {
  return getAxes(input, rank)
      .value_or(llvm::map_to_vector<4>(llvm::seq(count), [&](int64_t axis) {
        return builder.constant(axis);
      }));
}

SmallVector<int64_t> Node::getInts(StringRef name) const {
  const AttributeProto *attribute = find(name, AttributeProto::INTS);
  return attribute ? llvm::to_vector_of<int64_t>(attribute->ints())
                   : SmallVector<int64_t>();
}

SmallVector<float> Node::getFloats(StringRef name) const {
  const AttributeProto *attribute = find(name, AttributeProto::FLOATS);
  return attribute ? llvm::to_vector_of<float>(attribute->floats())
                   : SmallVector<float>();
}

SmallVector<StringRef> Node::getStrings(StringRef name) const {
  const AttributeProto *attribute = find(name, AttributeProto::STRINGS);
  return attribute ? llvm::to_vector_of<StringRef>(attribute->strings())
                   : SmallVector<StringRef>();
}

Value Node::getTensor(StringRef name) const {
  bool isSparse = name.starts_with("sparse_");
  if (const AttributeProto *attribute =
          find(name, isSparse ? AttributeProto::SPARSE_TENSOR
                              : AttributeProto::TENSOR)) {
    llvm::Expected<const onnx::TensorProto &> tensor =
        isSparse ? reader.expand(attribute->sparse_tensor()) : attribute->t();
    llvm::Expected<ElementsAttr> value =
        tensor ? reader.read(*tensor) : tensor.takeError();
    yieldsUnsigned = isUnsignedElement(
        (isSparse ? attribute->sparse_tensor().values() : attribute->t())
            .data_type());
    if (value)
      return builder.makeConstant(*value);
    builder.fail("cannot read attribute '" + name +
                 "': " + toString(value.takeError()));
  }
  return builder.makeConstant(DenseElementsAttr::get(
      RankedTensorType::get({}, builder.getF32Type()), 0.0F));
}

Type Node::getElementType(StringRef name) const {
  llvm::Expected<Type> type =
      readElementType(getInt(name), builder.getContext());
  if (type)
    return *type;
  builder.fail(toString(type.takeError()));
  return builder.getF32Type();
}

static Extent normalizeAxis(TensorBuilder &builder, Extent axis, int64_t rank) {
  builder.require(ge(axis, -rank) & lt(axis, rank), "axis ", axis,
                  " is out of range for rank ", rank);
  return select(lt(axis, 0), axis + rank, axis);
}

std::optional<int64_t> Node::getAxis(int64_t rank,
                                     std::optional<int64_t> otherwise) const {
  Extent axis =
      normalizeAxis(builder, builder.constant(getInt("axis", otherwise)), rank);
  return builder.hasFailed() ? std::nullopt : axis.getConstant();
}

std::optional<Shape> Node::getList(StringRef name, size_t input) const {
  if (Value list = (*this)[input])
    return builder.getIntegers(list);
  if (!has(name))
    return std::nullopt;
  return llvm::map_to_vector<4>(
      getInts(name), [&](int64_t entry) { return builder.constant(entry); });
}

std::optional<Shape> Node::getAxes(size_t input, int64_t rank) const {
  std::optional<Shape> axes = getList("axes", input);
  for (size_t index = 0; axes && index < axes->size() && !builder.hasFailed();
       ++index) {
    Extent axis = (*axes)[index] = normalizeAxis(builder, (*axes)[index], rank);
    for (Extent earlier : ArrayRef(*axes).take_front(index))
      builder.require(ne(axis, earlier), "axis ", axis, " is repeated");
  }
  return axes;
}
