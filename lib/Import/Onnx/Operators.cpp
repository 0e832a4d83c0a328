//===- Operators.cpp - Which operators a model may use --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/Operators.h"
#include "Onnx/StandardFunctions.h"
#include "Onnx/TensorReader.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// The opset of ONNX 1.24. A later one may change what an operator means.
constexpr int64_t kLastOpset = 29;

/// The numbers in onnx.proto of fields that ONNX 1.12's classes do not know
/// yet.
constexpr int kNodeOverloadField = 8, kFunctionOverloadField = 13;

static SmallVector<std::string>
getNewerField(const google::protobuf::Message &message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  SmallVector<std::string> values;
  for (int index = 0; index < fields.field_count(); ++index)
    if (const auto &field = fields.field(index);
        field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  return values;
}

static bool isStandard(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

static std::string qualify(const std::string &domain, const std::string &name) {
  return isStandard(domain) ? name : domain + "." + name;
}

std::string importer::getName(const onnx::NodeProto &node) {
  return "'" +
         (node.name().empty() && node.output_size() > 0 ? node.output(0)
                                                        : node.name()) +
         "'";
}

int64_t importer::findOpset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &sets,
    int64_t otherwise) {
  for (const onnx::OperatorSetIdProto &set : sets)
    otherwise = isStandard(set.domain()) ? set.version() : otherwise;
  return otherwise;
}

Operators::Operators(const onnx::ModelProto &model) : model(model) {
  for (const onnx::FunctionProto &function : model.functions())
    functions[qualify(function.domain(), function.name()) + ":" +
              llvm::join(getNewerField(function, kFunctionOverloadField), "")] =
        &function;
}

bool Operators::isControlFlow(const onnx::NodeProto &node) {
  return isStandard(node.domain()) &&
         llvm::is_contained({"If", "Loop", "Scan"}, node.op_type());
}

const Converter *Operators::findConverter(const onnx::NodeProto &node) {
  static const Converters table = [] {
    Converters all;
    for (auto *add : {addActivationConverters,   addAttentionConverters,
                      addElementwiseConverters,  addFusedAttentionConverters,
                      addFusedLayerConverters,   addGeneratorConverters,
                      addIndexingConverters,     addLookupConverters,
                      addLossConverters,         addNormalizationConverters,
                      addPlacementConverters,    addProductConverters,
                      addQuantizationConverters, addRandomConverters,
                      addRecurrentConverters,    addReductionConverters,
                      addResizeConverters,       addSamplingConverters,
                      addSelectionConverters,    addSignalConverters,
                      addViewConverters,         addWindowConverters})
      add(all);
    return all;
  }();
  auto found = table.find(qualify(node.domain(), node.op_type()));
  return found != table.end() ? &found->second : nullptr;
}

const onnx::FunctionProto *
Operators::findFunction(const onnx::NodeProto &node) const {
  auto found =
      functions.find(qualify(node.domain(), node.op_type()) + ":" +
                     llvm::join(getNewerField(node, kNodeOverloadField), ""));
  if (found != functions.end())
    return found->second;
  return isStandard(node.domain()) ? findStandardFunction(node.op_type())
                                   : nullptr;
}

static void
bindAttributes(Nodes &nodes,
               const std::map<std::string, onnx::AttributeProto> &given) {
  for (onnx::NodeProto &node : nodes) {
    google::protobuf::RepeatedPtrField<onnx::AttributeProto> attributes;
    attributes.Swap(node.mutable_attribute());
    for (onnx::AttributeProto &attribute : attributes) {
      if (attribute.has_g())
        bindAttributes(*attribute.mutable_g()->mutable_node(), given);
      if (attribute.ref_attr_name().empty())
        *node.add_attribute() = attribute;
      else if (auto found = given.find(attribute.ref_attr_name());
               found != given.end())
        (*node.add_attribute() = found->second).set_name(attribute.name());
    }
  }
}

onnx::GraphProto Operators::instantiate(const onnx::FunctionProto &function,
                                        const onnx::NodeProto &call) {
  std::map<std::string, onnx::AttributeProto> given;
  for (const std::string &bytes :
       getNewerField(function, kFunctionDefaultsField))
    if (onnx::AttributeProto attribute; attribute.ParseFromString(bytes))
      given[attribute.name()] = attribute;
  for (const onnx::AttributeProto &attribute : call.attribute())
    given[attribute.name()] = attribute;
  onnx::GraphProto body;
  *body.mutable_node() = function.node();
  bindAttributes(*body.mutable_node(), given);
  for (const std::string &name : function.output())
    body.add_output()->set_name(name);
  return body;
}

LogicalResult Operators::check(Location loc) const {
  constexpr size_t kMaxNames = 5;
  std::map<std::string, SmallVector<std::string>> missing;
  // A function may have an opset of its own. This maps each opset to the oldest
  // one that would do for its nodes.
  std::map<int64_t, int64_t> firstOpsets;
  llvm::SetVector<std::pair<const Nodes *, int64_t>> lists;
  lists.insert({&model.graph().node(), findOpset(model.opset_import(), 0)});
  for (size_t index = 0; index < lists.size(); ++index) {
    auto [nodes, opset] = lists[index];
    for (const onnx::NodeProto &node : *nodes) {
      for (const onnx::AttributeProto &attribute : node.attribute())
        lists.insert({&attribute.g().node(), opset});
      if (const Converter *converter = findConverter(node))
        firstOpsets[opset] =
            std::max(firstOpsets[opset], converter->firstOpset);
      else if (const onnx::FunctionProto *function = findFunction(node)) {
        firstOpsets.try_emplace(opset, 0);
        lists.insert(
            {&function->node(), findOpset(function->opset_import(), opset)});
      } else if (!isControlFlow(node))
        missing[qualify(node.domain(), node.op_type())].push_back(
            getName(node));
    }
  }
  if (missing.empty()) {
    for (auto [opset, firstOpset] : firstOpsets)
      if (opset < firstOpset || opset > kLastOpset)
        return emitError(loc) << "opset " << opset << " is not supported, only "
                              << firstOpset << " to " << kLastOpset;
    return success();
  }

  for (const onnx::ValueInfoProto &input : model.graph().input())
    if (auto type = readElementType(input.type().tensor_type().elem_type(),
                                    loc.getContext());
        !type)
      missing[toString(type.takeError())].push_back("'" + input.name() + "'");
  InFlightDiagnostic error =
      emitError(loc, "the model has operators that are not supported:");
  for (const auto &[type, names] : missing) {
    error << "\n  " << type << ": "
          << llvm::join(ArrayRef(names).take_front(kMaxNames), ", ");
    if (names.size() > kMaxNames)
      error << " and " << names.size() - kMaxNames << " more";
  }
  return error;
}
