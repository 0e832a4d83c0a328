//===- Node.h - What a converter sees -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_NODE_H
#define EINC_LIB_IMPORT_ONNX_NODE_H

#include "Builder/Tensor.h"
#include "Support/Limits.h"

#include "llvm/ADT/StringMap.h"

namespace onnx {
class AttributeProto;
class NodeProto;
} // namespace onnx

namespace mlir::ein::importer {

class TensorReader;

/// A node's inputs and attributes. Reading an invalid one reports an error to
/// the builder and returns a placeholder, so that the converter can go on.
class Node {
public:
  Node(const onnx::NodeProto &proto, int64_t opset, TensorReader &reader,
       TensorBuilder &builder)
      : opset(opset), proto(proto), reader(reader), builder(builder) {}

  /// Null for an optional input that is left out.
  Tensor operator[](size_t index) const {
    return {builder, index < inputs.size() ? inputs[index] : Value()};
  }
  /// Whether an input is `uint8`, which the IR cannot tell from `int8`.
  bool isUnsigned(size_t index) const {
    return llvm::is_contained(unsignedInputs, index);
  }
  /// These check an input, if it is present. They return false if the builder
  /// has failed, now or earlier.
  bool hasFloats(size_t index) const;
  bool hasRank(size_t index, int64_t least, int64_t greatest) const;
  /// Unnamed outputs at the end do not count, except those of a Split.
  int64_t getNumOutputs() const;

  bool has(StringRef name) const { return find(name); }
  /// Without a default, the attribute is required.
  int64_t getInt(StringRef name, std::optional<int64_t> otherwise = {}) const;
  double getFloat(StringRef name, double otherwise) const;
  StringRef getString(StringRef name, StringRef otherwise) const;
  /// A string attribute that must be one of `choices`. The first is the
  /// default.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices) const;
  SmallVector<int64_t> getInts(StringRef name) const;
  SmallVector<float> getFloats(StringRef name) const;
  Value getTensor(StringRef name) const;
  Type getElementType(StringRef name) const;
  bool namesUnsigned(StringRef name) const;
  /// The attribute `axis`, which must be in `[-rank, rank)`, as an index from
  /// 0. Gives nothing if the builder has failed.
  std::optional<int64_t> getAxis(int64_t rank,
                                 std::optional<int64_t> otherwise = {}) const;
  /// A list that older opsets have as an attribute, and newer ones as an input.
  std::optional<Shape> getList(StringRef name, size_t input) const;
  /// Like `getList` for the attribute `axes`. It requires distinct axes, and
  /// makes negative ones count from the start.
  std::optional<Shape> getAxes(size_t input, int64_t rank) const;
  /// Like `getAxes`, but the default is the first `count` axes.
  Shape getAxesOrAll(size_t input, int64_t rank, int64_t count) const;

  SmallVector<Value> inputs;
  SmallVector<size_t> unsignedInputs;
  /// Whether outputs of bytes are `uint8`. By default they are if any input is.
  mutable std::optional<bool> yieldsUnsigned;
  int64_t opset;

private:
  const onnx::AttributeProto *find(StringRef name) const;
  const onnx::AttributeProto *find(StringRef name, int type) const;

  const onnx::NodeProto &proto;
  TensorReader &reader;
  TensorBuilder &builder;
};

using Outputs = SmallVector<Value, 1>;

struct Converter {
  /// Stands for any number of inputs, none of which may be left out.
  static constexpr int kVariadic = -1;

  int numRequiredInputs;
  /// Builds the node's outputs. It may return none if the builder has failed.
  Outputs (*convert)(TensorBuilder &, const Node &);
  /// The oldest opset whose definition of the operator the converter follows.
  int64_t firstOpset = 7;
  /// Unless this is set, `uint8` inputs arrive as `i16`, in which signed
  /// arithmetic is right for them, and `i16` outputs are truncated again.
  bool takesBytes = false;

  Converter onBytes() const {
    return {numRequiredInputs, convert, firstOpset, true};
  }
};
using Converters = llvm::StringMap<Converter>;

void addActivationConverters(Converters &table);
void addAttentionConverters(Converters &table);
void addElementwiseConverters(Converters &table);
void addGeneratorConverters(Converters &table);
void addIndexingConverters(Converters &table);
void addLookupConverters(Converters &table);
void addNormalizationConverters(Converters &table);
void addProductConverters(Converters &table);
void addQuantizationConverters(Converters &table);
void addReductionConverters(Converters &table);
void addResizeConverters(Converters &table);
void addViewConverters(Converters &table);
void addWindowConverters(Converters &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_NODE_H
