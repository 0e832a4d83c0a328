//===- OnnxMutator.cpp - Changes one field of a model ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mutator.h"

#include <google/protobuf/reflection.h>
#include <onnx/onnx_pb.h>

using namespace mlir::ein;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

namespace {
/// One value of a field. Its index is -1 unless the field is repeated.
struct Entry {
  Message *owner;
  const FieldDescriptor *field;
  int index;

  const Reflection &access() const { return *owner->GetReflection(); }
  Message &getMessage() const {
    return index < 0 ? *access().MutableMessage(owner, field)
                     : *access().MutableRepeatedMessage(owner, field, index);
  }
  std::string getString() const {
    return index < 0 ? access().GetString(*owner, field)
                     : access().GetRepeatedString(*owner, field, index);
  }
  template <typename T>
  void set(const T &value,
           void (Reflection::*setOnly)(Message *, const FieldDescriptor *, T)
               const) const {
    if (index < 0)
      (access().*setOnly)(owner, field, value);
    else
      access().GetMutableRepeatedFieldRef<T>(owner, field).Set(index, value);
  }
};
} // namespace

static void collectEntries(Message &message, std::vector<Entry> &entries) {
  std::vector<const FieldDescriptor *> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor *field : fields) {
    int end = field->is_repeated()
                  ? message.GetReflection()->FieldSize(message, field)
                  : 0;
    for (int index = field->is_repeated() ? 0 : -1; index < end; ++index) {
      Entry entry{&message, field, index};
      entries.push_back(entry);
      if (field->message_type())
        collectEntries(entry.getMessage(), entries);
    }
  }
}

static bool holdsNumbers(Entry entry) {
  if (entry.field->message_type())
    return entry.field->message_type() == onnx::TensorProto::descriptor() ||
           entry.field->message_type() ==
               onnx::TensorShapeProto::Dimension::descriptor();
  return entry.field->cpp_type() != FieldDescriptor::CPPTYPE_STRING &&
         !entry.field->enum_type();
}

static void removeEntry(Entry entry) {
  if (entry.index < 0)
    return entry.access().ClearField(entry.owner, entry.field);
  int last = entry.access().FieldSize(*entry.owner, entry.field) - 1;
  entry.access().SwapElements(entry.owner, entry.field, entry.index, last);
  entry.access().RemoveLast(entry.owner, entry.field);
}

/// Gives an initializer or a constant other contents, and sometimes another
/// type and shape.
static void redrawTensor(Mutator &mutator, onnx::TensorProto &tensor) {
  constexpr int64_t kMaxElements = 256;
  if (mutator.oneIn(2)) {
    tensor.clear_dims();
    for (size_t rank = mutator.below(4); rank > 0; --rank)
      tensor.add_dims(static_cast<int64_t>(mutator.below(5)));
  }
  if (mutator.oneIn(4))
    tensor.set_data_type(mutator.oneIn(2) ? tensor.FLOAT : tensor.INT64);
  uint64_t count = 1;
  for (int64_t extent : tensor.dims())
    count *= extent;
  if (count > kMaxElements)
    return;
  std::string &bytes = *tensor.mutable_raw_data();
  auto change = [&](auto number) {
    bytes.resize(count * sizeof(number));
    if (count > 0)
      std::memcpy(&bytes[mutator.below(count) * sizeof(number)], &number,
                  sizeof(number));
  };
  if (tensor.data_type() == tensor.FLOAT)
    change(mutator.drawFloat());
  else if (tensor.data_type() == tensor.INT64)
    change(mutator.drawInteger());
  else if (tensor.data_type() == tensor.INT32)
    change(static_cast<int32_t>(mutator.drawInteger()));
  else
    change(static_cast<int8_t>(mutator.drawInteger()));
}

/// Gives an entry a random number, or the value of `other`, an entry of the
/// same field.
static void changeEntry(Mutator &mutator, Entry entry, Entry other) {
  switch (entry.field->cpp_type()) {
  case FieldDescriptor::CPPTYPE_INT32:
    return entry.set(static_cast<int32_t>(mutator.drawInteger()),
                     &Reflection::SetInt32);
  case FieldDescriptor::CPPTYPE_INT64:
    return entry.set(mutator.drawInteger(), &Reflection::SetInt64);
  case FieldDescriptor::CPPTYPE_FLOAT:
    return entry.set(mutator.drawFloat(), &Reflection::SetFloat);
  case FieldDescriptor::CPPTYPE_STRING:
    return entry.set<std::string>(mutator.oneIn(4) ? "" : other.getString(),
                                  &Reflection::SetString);
  case FieldDescriptor::CPPTYPE_MESSAGE:
    break;
  default:
    return;
  }
  if (auto *tensor =
          google::protobuf::DynamicCastToGenerated<onnx::TensorProto>(
              &entry.getMessage()))
    return redrawTensor(mutator, *tensor);
  if (entry.index >= 0)
    entry.access()
        .AddMessage(entry.owner, entry.field)
        ->ParseFromString(other.getMessage().SerializeAsString());
}

/// Makes a list of integers or of names longer.
static void repeatEntry(Entry entry) {
  const Reflection &access = entry.access();
  if (entry.field->cpp_type() == FieldDescriptor::CPPTYPE_INT64)
    access.AddInt64(
        entry.owner, entry.field,
        access.GetRepeatedInt64(*entry.owner, entry.field, entry.index));
  else if (entry.field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
    access.AddString(entry.owner, entry.field, entry.getString());
}

/// Gives a node a new input of the graph, in place of one of its own or after
/// them.
static void replaceInput(Mutator &mutator, onnx::GraphProto &graph) {
  using Proto = onnx::TensorProto;
  constexpr int kElements[] = {Proto::FLOAT, Proto::FLOAT16, Proto::INT64,
                               Proto::INT32, Proto::UINT8,   Proto::BOOL};
  onnx::NodeProto &node =
      (*graph.mutable_node())[mutator.below(graph.node_size())];
  int position = mutator.below(node.input_size() + 2);
  while (node.input_size() <= position)
    node.add_input();
  onnx::ValueInfoProto &input = *graph.add_input();
  input.set_name("new" + std::to_string(graph.input_size()));
  node.set_input(position, input.name());
  onnx::TypeProto::Tensor &type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(mutator.pick(kElements));
  onnx::TensorShapeProto &shape = *type.mutable_shape();
  // The extent -1 is dynamic.
  for (size_t rank = mutator.below(6); rank > 0; --rank)
    shape.add_dim()->set_dim_value(
        mutator.oneIn(2) ? -1 : static_cast<int64_t>(mutator.below(4)));
}

static void changeAnyEntry(Mutator &mutator, onnx::GraphProto &graph) {
  std::vector<Entry> entries;
  collectEntries(graph, entries);
  // Names outnumber the other entries, and a wrong one is soon refused.
  if (!mutator.oneIn(3) && llvm::any_of(entries, holdsNumbers))
    llvm::erase_if(entries, std::not_fn(holdsNumbers));
  Entry entry = mutator.pick(entries);
  llvm::erase_if(entries,
                 [&](Entry other) { return other.field != entry.field; });
  if (entry.index >= 0 && mutator.oneIn(6))
    repeatEntry(entry);
  else if (mutator.oneIn(entry.index >= 0 ? 4 : 16))
    removeEntry(entry);
  else
    changeEntry(mutator, entry, mutator.pick(entries));
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Mutator mutator(seed);
  return mutator.run(data, size, maxSize, [&](llvm::StringRef bytes) {
    onnx::ModelProto model;
    if (!model.ParseFromString(bytes.str()) || model.graph().node().empty())
      return std::string();
    (mutator.oneIn(3) ? replaceInput : changeAnyEntry)(mutator,
                                                       *model.mutable_graph());
    return model.SerializeAsString();
  });
}
