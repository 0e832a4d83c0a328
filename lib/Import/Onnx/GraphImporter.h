//===- GraphImporter.h - Translates the graphs of a model -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H
#define EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H

#include "Onnx/Operators.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein::importer {

/// A tensor of the model. An initializer gets its value when it is first used.
struct Named {
  Value value;
  bool isUnsigned = false;
  const onnx::TensorProto *initializer = nullptr;
};
using Names = llvm::StringMap<Named>;

/// Builds one function from a model's main graph and the graphs in it.
class GraphImporter {
public:
  GraphImporter(func::FuncOp function, TensorReader &reader,
                const Operators &operators, int64_t opset)
      : function(function),
        builder(function.getLoc(), function.addEntryBlock()), reader(reader),
        operators(operators), opset(opset) {}

  LogicalResult import(const onnx::GraphProto &graph);

private:
  DictionaryAttr describe(StringRef name, bool isUnsigned);
  void addInput(const onnx::ValueInfoProto &input);
  Value readInitializer(const onnx::TensorProto &tensor);
  /// Initializers of 4 bits are `i32` in the IR. That is right only for a user
  /// that converts them to floats, which says so with `takesNibbles`.
  Named lookUp(const std::string &name, bool takesNibbles = false);
  /// These give the outputs of what they add.
  SmallVector<Named> addGraph(const onnx::GraphProto &graph, Names scope,
                              bool isBranch = false);
  SmallVector<Named> addOperator(const onnx::NodeProto &proto,
                                 const Converter &converter);
  SmallVector<Named> addCall(const onnx::NodeProto &call,
                             const onnx::FunctionProto &callee);
  SmallVector<Named> addBranch(const onnx::NodeProto &proto);

  func::FuncOp function;
  TensorBuilder builder;
  TensorReader &reader;
  const Operators &operators;
  int64_t opset;
  Names names;
  /// The names of the graphs around the current branch, outermost first.
  SmallVector<const Names *> enclosing;
  /// How many graphs enclose the current node, and how many nodes have been
  /// added.
  int64_t depth = 0, numNodes = 0;
  /// The extent of each `dim_param`, and the first input that has it.
  llvm::StringMap<std::pair<Extent, StringRef>> parameters;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H
