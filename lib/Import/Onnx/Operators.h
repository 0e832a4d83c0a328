//===- Operators.h - Which operators a model may use ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_OPERATORS_H
#define EINC_LIB_IMPORT_ONNX_OPERATORS_H

#include "Onnx/Node.h"

#include <onnx/onnx_pb.h>

namespace mlir::ein::importer {

/// The quoted name of a node, for use in a message.
std::string getName(const onnx::NodeProto &node);
/// The version of the standard operators, or `otherwise` if the list has none.
int64_t findOpset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &sets,
    int64_t otherwise);

/// The operators that Einc converts, and those that a model or the standard
/// defines as functions.
class Operators {
public:
  explicit Operators(const onnx::ModelProto &model);

  static bool isControlFlow(const onnx::NodeProto &node);
  static const Converter *findConverter(const onnx::NodeProto &node);
  const onnx::FunctionProto *findFunction(const onnx::NodeProto &node) const;
  /// Returns a function's body, with its attribute references replaced by the
  /// attributes of one call.
  static onnx::GraphProto instantiate(const onnx::FunctionProto &function,
                                      const onnx::NodeProto &call);

  /// Checks the model's opset, and reports all unsupported operators in one
  /// error. That error also lists any unsupported element types of the inputs.
  LogicalResult check(Location loc) const;

private:
  const onnx::ModelProto &model;
  std::map<std::string, const onnx::FunctionProto *> functions;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_OPERATORS_H
