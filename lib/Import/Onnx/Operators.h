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

/// How a message calls a node, with quotes.
std::string getName(const onnx::NodeProto &node);
/// The version of the standard operators, or `otherwise` if the list has none.
int64_t findOpset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &sets,
    int64_t otherwise);

/// The operators that Einc converts, and those that a model defines as
/// functions.
class Operators {
public:
  explicit Operators(const onnx::ModelProto &model);

  static bool isBranch(const onnx::NodeProto &node);
  static const Converter *findConverter(const onnx::NodeProto &node);
  const onnx::FunctionProto *findFunction(const onnx::NodeProto &node) const;
  /// A function's nodes, with the attributes of one call in the place of
  /// references.
  static onnx::GraphProto instantiate(const onnx::FunctionProto &function,
                                      const onnx::NodeProto &call);

  /// Reports in one error every operator and element type that the model needs,
  /// and that is not supported.
  LogicalResult check(Location loc) const;

private:
  const onnx::ModelProto &model;
  std::map<std::string, const onnx::FunctionProto *> functions;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_OPERATORS_H
