//===- Margins.cpp - Filling only what no copy overwrites -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Margins.h"
#include "Dialect/Ein/ShapeContext.h"
#include "Symbolic/Strides.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns the box of `buffer` that a nest overwrites, if the nest is a copy
/// from another buffer.
static std::optional<Box> getCopiedBox(const MatchedNest &nest, Value buffer,
                                       ShapeContext &shapes) {
  auto copy = dyn_cast<linalg::CopyOp>(nest.ops.front());
  auto part = copy
                  ? copy.getOutputs().front().getDefiningOp<memref::SubViewOp>()
                  : nullptr;
  if (!part || nest.ops.size() != 1 || part.getSource() != buffer ||
      !part.hasUnitStride() ||
      !llvm::all_of(nest.problem.reads, [&](const Operand &read) {
        return areDistinct(read.buffer, nest.problem.writes.front().buffer);
      }))
    return std::nullopt;
  return Box{shapes.getScalars(part.getMixedOffsets()),
             shapes.getScalars(part.getMixedSizes())};
}

/// Removes `hole` from disjoint boxes, and returns whether it could, which
/// needs a proof that one of them contains it. The outer axes are cut first, so
/// that the remaining boxes have long rows.
static bool subtract(SmallVectorImpl<Box> &boxes, const Box &hole) {
  auto getBefore = [&](const Box &box, size_t axis) {
    Extent size = hole.starts[axis] - box.starts[axis];
    return size.getPool().simplify(size);
  };
  auto getAfter = [&](const Box &box, size_t axis) {
    Extent size = box.sizes[axis] - getBefore(box, axis) - hole.sizes[axis];
    return size.getPool().simplify(size);
  };
  auto axes = llvm::seq(hole.sizes.size());
  Box *found = llvm::find_if(boxes, [&](const Box &box) {
    return llvm::all_of(axes, [&](size_t axis) {
      return (ge(getBefore(box, axis), 0) & ge(getAfter(box, axis), 0)).is(1);
    });
  });
  if (found == boxes.end())
    return false;
  Box rest = *found;
  boxes.erase(found);
  for (size_t axis : axes) {
    Extent before = getBefore(rest, axis), after = getAfter(rest, axis);
    if (!before.is(0))
      boxes.emplace_back(rest).sizes[axis] = before;
    if (!after.is(0)) {
      Box &last = boxes.emplace_back(rest);
      last.starts[axis] = hole.starts[axis] + hole.sizes[axis];
      last.sizes[axis] = after;
    }
    rest.starts[axis] = hole.starts[axis];
    rest.sizes[axis] = hole.sizes[axis];
  }
  return true;
}

/// Returns maps that store what `fill` does, but only in some boxes of its
/// buffer. Two successive boxes of one size, such as opposite margins, share a
/// map.
static SmallVector<Problem, 0>
fillBoxes(const Problem &fill, const Shape &shape, ArrayRef<Box> boxes) {
  ExtentPool &pool = fill.getPool();
  Shape strides = Layout::getRowMajor(shape, pool.constant(0)).strides;
  auto getOffset = [&](const Box &box) {
    Extent offset = pool.constant(0);
    for (auto [start, stride] : llvm::zip(box.starts, strides))
      offset = offset + start * stride;
    return offset;
  };
  SmallVector<Problem, 0> maps;
  while (!boxes.empty()) {
    const Box &box = boxes.consume_front();
    Problem &map = maps.emplace_back();
    map.extents = {pool.constant(1)};
    map.isSummed = {false};
    map.writes = fill.writes;
    Operand &write = map.writes.front();
    write.offset = getOffset(box);
    write.strides = {pool.constant(0)};
    auto addAxis = [&](Extent extent, Extent stride) {
      Axis axis = map.addAxis(extent, /*summed=*/false);
      write.strides[axis] = stride;
    };
    if (!boxes.empty() && boxes.front().sizes == box.sizes)
      addAxis(pool.constant(2),
              getOffset(boxes.consume_front()) - write.offset);
    for (auto [size, stride] : llvm::zip(box.sizes, strides))
      addAxis(size, stride);
    map.simplify();
    map.mergeAxes();
  }
  return maps;
}

/// If the nests start with a padding, appends its copies and the fills of its
/// margins to `result`. Returns how many nests those replace.
static size_t appendPadding(ArrayRef<MatchedNest> nests, ShapeContext &shapes,
                            SmallVectorImpl<MatchedNest> &result) {
  // Each map is a kernel to compile and to launch. This many serve an image
  // whose four margins all differ.
  constexpr size_t kMaxMaps = 4;
  const MatchedNest &fill = nests.front();
  auto op = dyn_cast<linalg::FillOp>(fill.ops.front());
  if (!op || fill.ops.size() != 1)
    return 0;
  // A result of the entry point is a cast of the caller's buffer.
  Value buffer = op.getOutputs().front();
  auto type = cast<MemRefType>(buffer.getType());
  if (!isa_and_nonnull<memref::AllocOp, memref::ReinterpretCastOp>(
          buffer.getDefiningOp()) ||
      !type.getLayout().isIdentity() || type.getRank() == 0)
    return 0;
  Shape shape = shapes.getRankedShape(buffer);
  SmallVector<Box> margins{Box::getWhole(shape)};
  ArrayRef<MatchedNest> copies =
      nests.drop_front().take_while([&](const MatchedNest &nest) {
        std::optional<Box> box = getCopiedBox(nest, buffer, shapes);
        return box && subtract(margins, *box);
      });
  if (copies.empty())
    return 0;
  SmallVector<Problem, 0> maps = fillBoxes(fill.problem, shape, margins);
  if (maps.empty() || maps.size() > kMaxMaps)
    return 0;

  llvm::append_range(result, copies);
  // A nest's kernel is called where its last op is, so each map gets a fill of
  // its own there. The first map also replaces the original fill.
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(copies.back().ops.back());
  SmallVector<Operation *, 2> ops = fill.ops;
  for (Problem &map : maps) {
    ops.push_back(builder.clone(*op));
    result.push_back({std::move(map), std::exchange(ops, {}), fill.loc});
  }
  return 1 + copies.size();
}

void codegen::fillOnlyMargins(SmallVectorImpl<MatchedNest> &nests,
                              ShapeContext &shapes) {
  SmallVector<MatchedNest, 0> result;
  for (ArrayRef<MatchedNest> left = nests; !left.empty();) {
    if (size_t count = appendPadding(left, shapes, result))
      left = left.drop_front(count);
    else
      result.push_back(left.consume_front());
  }
  nests = std::move(result);
}
