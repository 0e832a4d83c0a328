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

class RandomState;
class TensorReader;

/// How an initializer of 4 bits is stored.
struct Nibbles {
  Value bytes;
  bool isUnsigned;
};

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
  /// Whether an input is unsigned, which the signless types of the IR do not
  /// tell.
  bool isUnsigned(size_t index) const {
    return llvm::is_contained(unsignedInputs, index);
  }
  /// An input's numbers, converted with regard to their sign.
  Tensor getAs(size_t index, Type element) const {
    return {builder,
            builder.convert(inputs[index], element, isUnsigned(index))};
  }
  /// These check an input, if it is present. They return false if the builder
  /// has failed, now or earlier.
  bool hasFloats(size_t index) const;
  bool hasRank(size_t index, int64_t least, int64_t greatest) const;
  /// Fails unless these inputs are present.
  void requireInputs(ArrayRef<size_t> indices) const;
  /// Fails if an input from `first` on is present. The error takes its name
  /// from `names`, which lists those inputs as far as they are known.
  void refuseInputs(size_t first, ArrayRef<StringRef> names) const;
  /// Fails if an integer attribute is present, unless it is `supported`.
  void refuseAttribute(StringRef name, int64_t supported) const;
  /// Fails if there is an attribute other than these. ONNX Runtime adds to its
  /// own operators without a new opset.
  void refuseOtherAttributes(ArrayRef<StringRef> known) const;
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
  SmallVector<StringRef> getStrings(StringRef name) const;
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
  /// The inputs that are initializers of 4 bits, by their index.
  DenseMap<size_t, Nibbles> nibbles;
  /// Whether outputs of integers are unsigned. By default, those with the
  /// element type of the first input have its sign.
  mutable std::optional<bool> yieldsUnsigned;
  int64_t opset;
  /// Where an operator gets random numbers.
  RandomState *random = nullptr;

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
  /// Whether the operator only compares and selects its elements. Unsigned ones
  /// then arrive with their highest bit flipped, which gives them the order of
  /// signed ones, and the outputs are flipped back.
  bool isOrdered = false;
  /// The outputs from this one on are indices or counts, which are signed.
  size_t firstIndices = SIZE_MAX;

  Converter ordered() const {
    Converter changed = *this;
    changed.isOrdered = true;
    return changed;
  }
  Converter withIndicesFrom(size_t output) const {
    Converter changed = *this;
    changed.firstIndices = output;
    return changed;
  }
};
using Converters = llvm::StringMap<Converter>;

void addActivationConverters(Converters &table);
void addAttentionConverters(Converters &table);
void addElementwiseConverters(Converters &table);
void addFusedAttentionConverters(Converters &table);
void addFusedLayerConverters(Converters &table);
void addGeneratorConverters(Converters &table);
void addIndexingConverters(Converters &table);
void addLookupConverters(Converters &table);
void addLossConverters(Converters &table);
void addNormalizationConverters(Converters &table);
void addPlacementConverters(Converters &table);
void addProductConverters(Converters &table);
void addQuantizationConverters(Converters &table);
void addRandomConverters(Converters &table);
void addRecurrentConverters(Converters &table);
void addReductionConverters(Converters &table);
void addResizeConverters(Converters &table);
void addSamplingConverters(Converters &table);
void addSelectionConverters(Converters &table);
void addSignalConverters(Converters &table);
void addViewConverters(Converters &table);
void addWindowConverters(Converters &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_NODE_H
