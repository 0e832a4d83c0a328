//===- SqueezeOps.cpp - The rules of ein.squeeze and ein.unsqueeze --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Axes may be known only at run time, so both ops pick each extent, and each
// stride, with selects. With constant axes, those fold away.

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::ein;

/// Returns the position that an axis has once the axes in `removed` are gone.
static Extent shift(Extent axis, ArrayRef<Extent> removed) {
  Extent position = axis;
  for (Extent other : removed)
    position = position - lt(other, axis);
  return position;
}

static Extent pick(ArrayRef<Extent> values, Extent position) {
  if (std::optional<int64_t> known = position.getConstant())
    return values[*known];
  Extent picked = values.back();
  for (int64_t index = values.size() - 1; index-- > 0;)
    picked = select(eq(position, index), values[index], picked);
  return picked;
}

static Shape removeAxes(Shape values, ArrayRef<Extent> axes) {
  for (auto [index, axis] : llvm::enumerate(axes)) {
    Extent position = shift(axis, axes.take_front(index));
    for (int64_t i = 0, last = values.size() - 1; i < last; ++i)
      values[i] = select(gt(position, i), values[i], values[i + 1]);
    values.pop_back();
  }
  return values;
}

static Shape insertAxes(Shape values, ArrayRef<Extent> axes, Extent filler) {
  for (auto [index, axis] : llvm::enumerate(axes)) {
    Extent position = shift(axis, axes.drop_front(index + 1));
    values.push_back(filler);
    for (int64_t i = values.size(); i-- > 0;) {
      Extent moved =
          i ? select(eq(position, i), filler, values[i - 1]) : filler;
      values[i] = select(gt(position, i), values[i], moved);
    }
  }
  return values;
}

static std::optional<Shape>
getAxes(ShapeContext &context, SqueezeOp::Adaptor op, const Shape &source) {
  auto rank = static_cast<int64_t>(source.size());
  if (op.getStaticEntries() || op.getEntryTensor()) {
    std::optional<Shape> axes = ein::detail::getEntries(context, op);
    if (axes && axes->size() > source.size())
      return context.fail("cannot squeeze ", llvm::size(*axes),
                          " axes from rank ", rank);
    return axes ? ein::detail::normalizeAxes(context, *axes, rank)
                : std::nullopt;
  }
  Shape axes;
  for (auto [axis, extent] : llvm::enumerate(source)) {
    if (!extent.getConstant()) {
      // An open question makes `--ein-insert-checks` ask for static shapes.
      context.setOpenQuestion("a squeeze of dynamic extents needs `axes`");
      return std::nullopt;
    }
    if (extent.is(1))
      axes.push_back(context.constant(axis));
  }
  return axes;
}

std::optional<Shape> SqueezeOp::inferShape(ShapeContext &context, Adaptor op) {
  std::optional<Shape> source = context.getShape(op.getInput());
  std::optional<Shape> axes =
      source ? getAxes(context, op, *source) : std::nullopt;
  if (!source || !axes)
    return std::nullopt;
  for (Extent axis : *axes)
    if (!context.require(eq(pick(*source, axis), 1), "cannot squeeze axis ",
                         axis, " of ", *source, ": its extent is not 1"))
      return std::nullopt;
  return removeAxes(*source, *axes);
}

std::optional<Layout> SqueezeOp::inferLayout(ShapeContext &context,
                                             const Layout &source) {
  Shape shape = context.getRankedShape(getResult());
  if (source.isDense())
    return Layout::getRowMajor(shape, source.offset);
  std::optional<Shape> axes =
      getAxes(context, *this, context.getRankedShape(getInput()));
  if (!axes)
    return std::nullopt;
  return Layout{shape, removeAxes(source.strides, *axes), source.offset};
}

static std::optional<Shape>
getAxes(ShapeContext &context, UnsqueezeOp::Adaptor op, size_t sourceRank) {
  std::optional<Shape> axes = ein::detail::getEntries(context, op);
  if (!axes)
    return std::nullopt;
  return ein::detail::normalizeAxes(context, *axes, sourceRank + axes->size());
}

std::optional<Shape> UnsqueezeOp::inferShape(ShapeContext &context,
                                             Adaptor op) {
  std::optional<Shape> source = context.getShape(op.getInput());
  if (!source) {
    (void)detail::getEntries(context, op);
    return std::nullopt;
  }
  std::optional<Shape> axes = getAxes(context, op, source->size());
  if (!axes)
    return std::nullopt;
  return insertAxes(*source, *axes, context.constant(1));
}

std::optional<Layout> UnsqueezeOp::inferLayout(ShapeContext &context,
                                               const Layout &source) {
  Shape shape = context.getRankedShape(getResult());
  if (source.isDense())
    return Layout::getRowMajor(shape, source.offset);
  std::optional<Shape> axes = getAxes(context, *this, source.shape.size());
  if (!axes)
    return std::nullopt;
  return Layout{shape, insertAxes(source.strides, *axes, context.constant(0)),
                source.offset};
}

/// If the axes are constant, counts them from the front of `wider`, the tensor
/// that has them, and sorts them.
static std::optional<Shape> sortAxes(ShapeContext &context, Value wider,
                                     std::optional<Shape> axes) {
  std::optional<Shape> shape = context.getShape(wider);
  if (!axes || !shape ||
      llvm::is_contained(getStaticShape(*axes), ShapedType::kDynamic))
    return axes;
  axes = ein::detail::normalizeAxes(context, *axes, llvm::size(*shape));
  if (axes)
    llvm::sort(*axes, [](Extent lhs, Extent rhs) {
      return lhs.getConstant() < rhs.getConstant();
    });
  return axes;
}

std::optional<Shape> SqueezeOp::getNormalEntries(ShapeContext &context) {
  if (getStaticEntries() || getEntryTensor())
    return sortAxes(context, getInput(), detail::getEntries(context, *this));
  std::optional<Shape> shape = context.getShape(getInput());
  if (!shape ||
      llvm::is_contained(getStaticShape(*shape), ShapedType::kDynamic))
    return std::nullopt;
  Shape axes;
  for (int64_t axis = 0; axis < llvm::size(*shape); ++axis)
    if ((*shape)[axis].is(1))
      axes.push_back(context.constant(axis));
  return axes;
}

std::optional<Shape> UnsqueezeOp::getNormalEntries(ShapeContext &context) {
  return sortAxes(context, getResult(), detail::getEntries(context, *this));
}
