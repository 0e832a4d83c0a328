//===- Node.h - What a converter sees -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_ONNX_NODE_H
#define EINC_LIB_ONNX_NODE_H

#include "TensorBuilder.h"

#include "llvm/ADT/StringMap.h"

namespace onnx {
class AttributeProto;
class NodeProto;
} // namespace onnx

namespace mlir::ein::importer {

/// A node's inputs and attributes. What is invalid fails the builder, and reads
/// as something harmless.
class Node {
public:
  Node(const onnx::NodeProto &proto, SmallVector<Value> inputs, int64_t opset,
       StringRef modelPath, TensorBuilder &builder)
      : inputs(std::move(inputs)), opset(opset), proto(proto),
        modelPath(modelPath), builder(builder) {}

  /// Null for an optional input that is left out.
  Value operator[](size_t index) const {
    return index < inputs.size() ? inputs[index] : Value();
  }
  int64_t getNumOutputs() const;

  bool has(StringRef name) const { return find(name); }
  /// Without a default, the attribute is required.
  int64_t getInt(StringRef name, std::optional<int64_t> otherwise = {}) const;
  double getFloat(StringRef name, double otherwise) const;
  StringRef getString(StringRef name, StringRef otherwise) const;
  SmallVector<int64_t> getInts(StringRef name) const;
  SmallVector<float> getFloats(StringRef name) const;
  Value getTensor(StringRef name) const;
  Type getElementType(StringRef name) const;
  /// An axis in `[-rank, rank)`, counted from the start. Nothing if it fails.
  std::optional<int64_t> getAxis(int64_t rank,
                                 std::optional<int64_t> otherwise = {}) const;
  /// A list that older opsets have as an attribute, and newer ones as an input.
  std::optional<Shape> getList(StringRef name, size_t input) const;
  /// The same for distinct axes, which it counts from the start.
  std::optional<Shape> getAxes(size_t input, int64_t rank) const;

  SmallVector<Value> inputs;
  int64_t opset;

private:
  const onnx::AttributeProto *find(StringRef name) const;
  const onnx::AttributeProto *find(StringRef name, int type) const;

  const onnx::NodeProto &proto;
  StringRef modelPath;
  TensorBuilder &builder;
};

using Outputs = SmallVector<Value, 1>;

struct Converter {
  /// Stands for any number of inputs, none of which may be left out.
  static constexpr int kVariadic = -1;

  int numRequiredInputs;
  /// Gives nothing once the builder has failed.
  Outputs (*convert)(TensorBuilder &, const Node &);
  /// Before this, the operator may have meant something else.
  int64_t firstOpset = 11;
};
using Converters = llvm::StringMap<Converter>;

void addActivationConverters(Converters &table);
void addElementwiseConverters(Converters &table);
void addGeneratorConverters(Converters &table);
void addIndexingConverters(Converters &table);
void addProductConverters(Converters &table);
void addReductionConverters(Converters &table);
void addViewConverters(Converters &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_ONNX_NODE_H
