//===- Import.cpp - From ONNX graphs to functions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Onnx.h"
#include "Onnx/GraphImporter.h"
#include "Onnx/TensorReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

bool ein::isOnnx(StringRef bytes, StringRef path) {
  // A model starts with the tag of its field `ir_version`. That is a control
  // character, with which neither MLIR's text nor its bytecode starts.
  return bytes.starts_with("\x08") || path.ends_with_insensitive(".onnx");
}

/// Whether a message holds others along a path of field numbers.
static bool hasNestedFields(StringRef message, ArrayRef<int> path) {
  google::protobuf::UnknownFieldSet fields;
  if (path.empty() || message.size() > INT_MAX ||
      !fields.ParseFromArray(message.data(), static_cast<int>(message.size())))
    return path.empty();
  return llvm::any_of(llvm::seq(fields.field_count()), [&](int index) {
    const google::protobuf::UnknownField &field = fields.field(index);
    return field.number() == path.front() &&
           field.type() == field.TYPE_LENGTH_DELIMITED &&
           hasNestedFields(field.length_delimited(), path.drop_front());
  });
}

/// Tells why protobuf has refused a model, which it does not say itself.
static std::string explainParseFailure(StringRef bytes) {
  SmallVector<int> path{onnx::ModelProto::kGraphFieldNumber};
  for (size_t depth = 0; depth <= kMaxSubgraphDepth; ++depth)
    path.append({onnx::GraphProto::kNodeFieldNumber,
                 onnx::NodeProto::kAttributeFieldNumber,
                 onnx::AttributeProto::kGFieldNumber});
  return hasNestedFields(bytes, path)
             ? describeDeepSubgraphs()
             : "the file is no ONNX model, or it is damaged";
}

OwningOpRef<ModuleOp> ein::importOnnx(StringRef bytes, StringRef path,
                                      MLIRContext &context,
                                      std::vector<StoredTensor> *stored,
                                      const ModelInputs &inputs,
                                      bool isInFile) {
  Location loc = FileLineColLoc::get(&context, path, 0, 0);
  onnx::ModelProto model;
  TensorReader reader(bytes, isInFile ? path : "", &context, stored);
  if (failed(reader.parse(model))) {
    emitError(loc, explainParseFailure(bytes));
    return nullptr;
  }
  Operators operators(model);
  if (failed(operators.check(loc)))
    return nullptr;

  context
      .loadDialect<EinDialect, einrt::EinRTDialect, arith::ArithDialect,
                   func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                   scf::SCFDialect, tensor::TensorDialect>();
  auto translate = [&](bool trustsNames) -> OwningOpRef<ModuleOp> {
    OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
    auto function =
        func::FuncOp::create(loc, "main", FunctionType::get(&context, {}, {}));
    module->push_back(function);
    if (failed(GraphImporter(function, reader, operators,
                             findOpset(model.opset_import(), 0))
                   .import(model.graph(), inputs, trustsNames)))
      return nullptr;
    return module;
  };
  // An exporter may give one name to extents that the graph proves different.
  // So an error counts only if it remains without the names.
  {
    ScopedDiagnosticHandler silence(&context, [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() == DiagnosticSeverity::Error);
    });
    if (OwningOpRef<ModuleOp> module = translate(/*trustsNames=*/true))
      return module;
  }
  if (stored)
    stored->clear();
  return translate(/*trustsNames=*/false);
}
