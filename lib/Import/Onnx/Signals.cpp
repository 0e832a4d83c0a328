//===- Signals.cpp - Operators of signal processing -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Signals.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// An input that holds one integer.
static Extent readInteger(TensorBuilder &b, const Node &node, size_t input) {
  Shape integers = b.getIntegers(node[input]);
  if (integers.size() == 1)
    return integers.front();
  b.fail("input " + Twine(input) + " must be one integer");
  return b.constant(1);
}

static Outputs convertDFT(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  Shape shape = node[0].getShape();
  int64_t rank = llvm::size(shape);
  Extent axis = node[2]
                    ? readInteger(b, node, 2)
                    : b.constant(node.getInt("axis", node.opset < 20 ? 1 : -2));
  b.require(ge(axis, -rank) & lt(axis, rank - 1) & ne(axis, -1), "axis ", axis,
            " is no axis of a signal of rank ", rank);
  axis = select(lt(axis, 0), axis + rank, axis);
  bool isInverse = node.getInt("inverse", 0),
       isOneSided = node.getInt("onesided", 0);
  Extent length = shape.front();
  for (int64_t index = 1; index < rank - 1; ++index)
    length = select(eq(axis, index), shape[index], length);
  if (node[1])
    length = readInteger(b, node, 1);
  else if (isInverse && isOneSided)
    length = (length - 1) * 2;
  return {transformAxis(node[0], axis, length, isInverse, isOneSided)};
}

static Outputs convertSTFT(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, 3) || !node.hasFloats(2) ||
      !node.hasRank(2, 1, 1))
    return {};
  // PyTorch exports a real signal without an axis for its parts.
  Tensor signal = node[0].along(0, 3), window = node[2];
  Extent length = node[3]  ? readInteger(b, node, 3)
                  : window ? window.getShape()[0]
                           : signal.getShape()[1];
  return {transformFrames(signal, readInteger(b, node, 1), length, window,
                          node.getInt("onesided", 1))};
}

static Outputs toOutputType(const Node &node, Tensor x) {
  constexpr StringLiteral kName = "output_datatype";
  node.yieldsUnsigned = node.has(kName) && node.namesUnsigned(kName);
  return {x.to(node.has(kName) ? node.getElementType(kName)
                               : x.getBuilder().getF32Type())};
}

static Outputs convertCosineWindow(TensorBuilder &b, const Node &node,
                                   ArrayRef<double> terms) {
  return toOutputType(node, makeCosineWindow(b, readInteger(b, node, 0), terms,
                                             node.getInt("periodic", 1)));
}

static Outputs convertBlackmanWindow(TensorBuilder &b, const Node &node) {
  return convertCosineWindow(b, node, {0.42, -0.5, 0.08});
}

static Outputs convertHammingWindow(TensorBuilder &b, const Node &node) {
  double alpha = node.opset < 29 ? 25.0 / 46 : 0.54;
  return convertCosineWindow(
      b, node,
      {node.getFloat("alpha", alpha), -node.getFloat("beta", 1 - alpha)});
}

static Outputs convertHannWindow(TensorBuilder &b, const Node &node) {
  return convertCosineWindow(b, node, {0.5, -0.5});
}

static Outputs convertMelWeightMatrix(TensorBuilder &b, const Node &node) {
  return toOutputType(
      node, makeMelFilters(readInteger(b, node, 0), readInteger(b, node, 1),
                           node[2].reshape({}), node[3].reshape({}),
                           node[4].reshape({})));
}

void importer::addSignalConverters(Converters &table) {
  table["BlackmanWindow"] = {1, convertBlackmanWindow};
  table["DFT"] = {1, convertDFT};
  table["HammingWindow"] = {1, convertHammingWindow};
  table["HannWindow"] = {1, convertHannWindow};
  table["MelWeightMatrix"] = {5, convertMelWeightMatrix};
  table["STFT"] = {2, convertSTFT};
}
