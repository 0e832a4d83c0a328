//===- Views.cpp - Operators that rearrange axes --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertIdentity(TensorBuilder &, const Node &node) {
  return {node[0]};
}

static Outputs convertReshape(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]), entries = b.getIntegers(node[1]);
  if (node.getInt("allowzero", 0))
    return {b.reshape(node[0], entries)};
  bool comesFromShapes = b.getKnownIntegers(node[1]).has_value();
  for (auto [axis, entry] : llvm::enumerate(entries)) {
    if (axis >= shape.size()) {
      b.require(ne(entry, 0), "entry ", static_cast<int64_t>(axis),
                " is 0, but the input has no such axis to copy");
    } else if (!comesFromShapes || entry.getConstant()) {
      entry = select(eq(entry, 0), shape[axis], entry);
    } else if (!b.getPool().provesEqual(entry, shape[axis])) {
      // A `select` would hide this extent from the shape analysis of later ops,
      // so the rare case of a 0 is an error instead.
      b.require(ne(entry, 0) | eq(shape[axis], 0), "entry ",
                static_cast<int64_t>(axis),
                " is computed from extents and is 0, which would copy the "
                "unrelated extent ",
                shape[axis]);
    }
  }
  return {b.reshape(node[0], entries)};
}

static Outputs convertFlatten(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]);
  int64_t rank = llvm::size(shape);
  std::optional<int64_t> axis =
      node.getInt("axis", 1) == rank ? rank : node.getAxis(rank, 1);
  if (!axis)
    return {};
  return {b.reshape(node[0],
                    {b.getPool().product(ArrayRef(shape).take_front(*axis)),
                     b.getPool().product(ArrayRef(shape).drop_front(*axis))})};
}

template <typename Op>
static Outputs convertSqueezing(TensorBuilder &b, const Node &node) {
  std::optional<Shape> axes = node.getList("axes", 1);
  bool removes = std::is_same_v<Op, SqueezeOp>;
  if (removes && axes && axes->empty())
    axes.reset();
  if (!removes && !axes)
    b.fail("the axes are missing");
  Value list;
  DenseI64ArrayAttr constants;
  if (axes &&
      llvm::all_of(*axes, [](Extent axis) { return axis.getConstant(); }))
    constants = b.getDenseI64ArrayAttr(getStaticShape(*axes));
  else if (axes)
    list = b.reshape(node[1], b.constant(llvm::size(*axes)));
  Type type = UnrankedTensorType::get(getElementTypeOrSelf(node[0]));
  int64_t rank =
      b.getRank(node[0]) + (removes || !axes ? 0 : llvm::size(*axes));
  return {
      b.add(Op::create(b, type, node[0], ValueRange(), list, constants), rank)};
}

static Outputs convertTranspose(TensorBuilder &b, const Node &node) {
  return {b.transpose(node[0], node.has("perm")
                                   ? node.getInts("perm")
                                   : llvm::to_vector_of<int64_t>(llvm::reverse(
                                         llvm::seq(b.getRank(node[0])))))};
}

static Outputs convertExpand(TensorBuilder &b, const Node &node) {
  return {b.broadcast(
      node[0], b.getCommonShape(b.getShape(node[0]), b.getIntegers(node[1])))};
}

static Outputs convertTile(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]), counts = b.getIntegers(node[1]), apart,
        repeated, joined;
  if (counts.size() != shape.size())
    b.fail("there are " + Twine(counts.size()) + " repeats for rank " +
           Twine(shape.size()));
  for (auto [count, extent] : llvm::zip(counts, shape)) {
    apart.append({b.constant(1), extent});
    repeated.append({count, extent});
    joined.push_back(count * extent);
  }
  return {b.reshape(b.broadcast(b.reshape(node[0], apart), repeated), joined)};
}

/// The side of a block of pixels, for a valid image.
static std::optional<Extent> getBlockSize(TensorBuilder &b, const Node &node) {
  Extent block = b.constant(node.getInt("blocksize"));
  b.require(gt(block, 0), "block size ", block, " is not positive");
  if (b.getRank(node[0]) != 4)
    b.fail("the input must have rank 4, but has rank " +
           Twine(b.getRank(node[0])));
  return b.hasFailed() ? std::nullopt : std::optional(block);
}

static Outputs convertDepthToSpace(TensorBuilder &b, const Node &node) {
  StringRef mode = node.getChoice("mode", {"DCR", "CRD"});
  std::optional<Extent> block = getBlockSize(b, node);
  if (!block)
    return {};
  Shape x = b.getShape(node[0]);
  Extent depth = x[1] / (*block * *block);
  Value spread =
      mode == "DCR"
          ? b.transpose(
                b.reshape(node[0], {x[0], *block, *block, depth, x[2], x[3]}),
                {0, 3, 4, 1, 5, 2})
          : b.transpose(
                b.reshape(node[0], {x[0], depth, *block, *block, x[2], x[3]}),
                {0, 1, 4, 2, 5, 3});
  return {b.reshape(spread, {x[0], depth, x[2] * *block, x[3] * *block})};
}

static Outputs convertSpaceToDepth(TensorBuilder &b, const Node &node) {
  std::optional<Extent> block = getBlockSize(b, node);
  if (!block)
    return {};
  Shape x = b.getShape(node[0]);
  Extent height = x[2] / *block, width = x[3] / *block;
  Value stacked = b.transpose(
      b.reshape(node[0], {x[0], x[1], height, *block, width, *block}),
      node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
          ? ArrayRef<int64_t>{0, 3, 5, 1, 2, 4}
          : ArrayRef<int64_t>{0, 1, 3, 5, 2, 4});
  return {b.reshape(stacked, {x[0], x[1] * *block * *block, height, width})};
}

void importer::addViewConverters(Converters &table) {
  table["DepthToSpace"] = {1, convertDepthToSpace};
  table["Expand"] = {2, convertExpand};
  table["Flatten"] = {1, convertFlatten};
  table["Identity"] = {1, convertIdentity};
  table["Reshape"] = {2, convertReshape};
  table["SpaceToDepth"] = {1, convertSpaceToDepth};
  table["Squeeze"] = {1, convertSqueezing<SqueezeOp>};
  table["Tile"] = {2, convertTile};
  table["Transpose"] = {1, convertTranspose};
  table["Unsqueeze"] = {1, convertSqueezing<UnsqueezeOp>};
}
