//===- GraphImporter.h - Translates the graphs of a model -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H
#define EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H

#include "Layers/Random.h"
#include "Onnx/Operators.h"
#include "Support/ModelInputs.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein::importer {

/// The most subgraphs that may enclose a node. Protobuf parses 100 levels of
/// messages, and each subgraph takes three.
constexpr size_t kMaxSubgraphDepth = 30;
/// The most of those that may be loops. The body of each is built anew when its
/// shapes turn out to change, and so are all loops within it.
constexpr int64_t kMaxLoopDepth = 8;

/// The error for a model that is over `kMaxSubgraphDepth`.
inline std::string describeDeepSubgraphs() {
  return "the model is over the limit of " + std::to_string(kMaxSubgraphDepth) +
         " nested subgraphs";
}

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

  /// With `trustsNames`, axes of the inputs that share a `dim_param` are taken
  /// to be equal, and each call checks that.
  LogicalResult import(const onnx::GraphProto &graph, const ModelInputs &inputs,
                       bool trustsNames);

private:
  DictionaryAttr describe(StringRef name, bool isUnsigned);
  /// Makes arguments of the inputs that have no value yet, and of those that
  /// the caller overrides.
  void addInputs(const onnx::GraphProto &graph);
  /// `example` may be null.
  void addInput(const onnx::ValueInfoProto &input, const Sizes *example);
  void addInitializers(const onnx::GraphProto &graph);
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
  SmallVector<Named> addLoop(const onnx::NodeProto &proto);
  SmallVector<Named> addScan(const onnx::NodeProto &proto);
  SmallVector<Named> addControlFlow(const onnx::NodeProto &proto);
  /// Adds one iteration of a Loop or a Scan.
  SmallVector<Named> addBody(const onnx::GraphProto &body,
                             ArrayRef<Named> inputs, size_t minOutputs);
  /// A node's inputs from `first` on, none of which may be left out.
  SmallVector<Named> lookUpFrom(const onnx::NodeProto &proto, int first);

  func::FuncOp function;
  TensorBuilder builder;
  TensorReader &reader;
  const Operators &operators;
  int64_t opset;
  Names names;
  /// What each initializer of 4 bits was unpacked from.
  DenseMap<Value, Nibbles> nibbles;
  /// The names of the graphs around the current branch, outermost first.
  SmallVector<const Names *> enclosing;
  /// How many graphs enclose the current node, and how many nodes have been
  /// added.
  int64_t depth = 0, numNodes = 0;
  /// How many of those graphs are bodies of loops.
  int64_t loopDepth = 0;
  ModelInputs givenInputs;
  bool equatesNamedAxes = true;
  RandomState random{function};
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_GRAPHIMPORTER_H
