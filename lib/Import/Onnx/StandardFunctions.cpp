//===- StandardFunctions.cpp - Operators that ONNX defines by a body ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/StandardFunctions.h"

#include "llvm/ADT/StringMap.h"

#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::ein;

const onnx::FunctionProto *importer::findStandardFunction(StringRef name) {
  static const llvm::StringMap<onnx::FunctionProto> table = [] {
    using google::protobuf::TextFormat;
    llvm::StringMap<onnx::FunctionProto> all;
    // Takes a function, and a node whose attributes are its defaults.
    auto define = [&](StringRef key, const char *body, const char *defaults) {
      onnx::FunctionProto &function = all[key];
      onnx::NodeProto node;
      if (!TextFormat::ParseFromString(body, &function) ||
          !TextFormat::ParseFromString(defaults, &node))
        llvm::reportFatalInternalError("cannot parse the body of " + key);
      for (const onnx::AttributeProto &attribute : node.attribute())
        function.mutable_unknown_fields()->AddLengthDelimited(
            kFunctionDefaultsField, attribute.SerializeAsString());
    };
#include "Onnx/StandardFunctions.inc"
    return all;
  }();
  auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}
