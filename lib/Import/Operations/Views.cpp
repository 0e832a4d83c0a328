//===- Views.cpp - Sources, views and copies ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Equation.h"
#include "Layers/Indexing.h"
#include "Layers/StridedViews.h"
#include "Operations/Invocation.h"

#include "llvm/Support/Base64.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Tensor translateConstant(Invocation &op) {
  TensorBuilder &b = op.builder;
  Type element = op.getElement("element");
  Shape shape = op.getShape();
  std::vector<char> bytes;
  bool isDamaged = errorToBool(llvm::decodeBase64(op.getString("data"), bytes));
  auto isStatic = [](Extent extent) { return extent.getConstant(); };
  if (isDamaged || !llvm::all_of(shape, isStatic) ||
      !(b.getPool().product(shape) * getElementBytes(element))
           .is(llvm::size(bytes)))
    op.reject("data", "the bytes of each element, in base64");
  if (b.hasFailed())
    return {};
  auto type = RankedTensorType::get(
      decomposeMixedValues(b.getMixed(shape)).first, element);
  return {
      b, b.makeConstant(
             element.isInteger(1)
                 ? DenseElementsAttr::get(type, llvm::to_vector_of<bool>(bytes))
                 : DenseElementsAttr::getFromRawBuffer(type, bytes))};
}

static Tensor translateTranspose(Invocation &op) {
  SmallVector<int64_t> axes = op.getAxes();
  if (llvm::size(axes) != op[0].getRank())
    op.reject("axes", "a permutation of all axes");
  return op.builder.hasFailed() ? Tensor() : op[0].transpose(axes);
}

static Tensor translateFlip(Invocation &op) {
  Tensor x = op[0];
  for (int64_t axis : op.getAxes())
    x = flip(x, axis);
  return x;
}

static Slice readSlice(Invocation &op) {
  TensorBuilder &b = op.builder;
  Slice part(op[0]);
  Shape whole = part.sizes;
  part.offsets = op.getExtents("starts", whole.size());
  part.sizes = op.getShape(whole.size());
  part.steps = op.getExtents("steps", whole.size());
  for (auto [start, size, step, extent] :
       llvm::zip(part.offsets, part.sizes, part.steps, whole)) {
    b.require(ne(step, 0), "the step of a slice cannot be 0");
    // The op's own rule checks more, but an empty tensor gets no op.
    Extent isInside = ge(start, 0) & lt(start, extent);
    b.require(eq(size, 0) | isInside, "a slice cannot start at ", start,
              " in an extent of ", extent);
    if (size.is(1))
      step = b.constant(1);
  }
  return part;
}

static Tensor translateUpdate(Invocation &op) {
  Slice part = readSlice(op);
  return part.replace(op[1].broadcast(part.sizes));
}

static Tensor translateDiagonal(Invocation &op) {
  int64_t first = op.getAxis("first"), second = op.getAxis("second");
  if (first == second)
    op.reject("second", "another axis than 'first'");
  if (op.builder.hasFailed())
    return {};
  Labels input, output;
  for (int64_t axis : llvm::seq(op[0].getRank())) {
    input.push_back(static_cast<Label>(-1 - (axis == second ? first : axis)));
    if (axis != first && axis != second)
      output.push_back(input.back());
  }
  output.push_back(input[first]);
  return op[0].like(op.builder.einsum(Equation{{input}, output}.str(),
                                      Value(op[0]), llvm::size(output)));
}

static Tensor translateStrided(Invocation &op) {
  Tensor list = op[0].flatten();
  Shape shape = op.getShape(), strides = op.getExtents("strides", shape.size());
  Extent offset = op.getExtent("offset"), count = list.getShape().front();
  StridedSpan span(op.builder.getPool(), shape, strides);
  Extent first = offset + span.lowest;
  op.builder.require(
      eq(span.length, 0) | (ge(first, 0) & le(span.length, count) &
                            le(first, count - span.length)),
      "a view of shape ", shape, " with strides ", strides, " and offset ",
      offset, " leaves the ", count, " elements of its source");
  return viewWithStrides(list, shape, strides, offset);
}

static Tensor translateConcatenate(Invocation &op) {
  int64_t axis = op.getAxis();
  SmallVector<Tensor> parts = op.getInputs();
  Shape first = op[0].getShape();
  for (Tensor part : parts) {
    Shape shape = part.getShape();
    Extent fits = op.builder.constant(shape.size() == first.size());
    for (auto [own, extent, wanted] :
         llvm::zip(llvm::seq(part.getRank()), shape, first))
      if (own != axis)
        fits = fits & eq(extent, wanted);
    op.builder.require(fits, "cannot concatenate shapes ", first, " and ",
                       shape, " along axis ", axis);
  }
  return op.builder.hasFailed() ? Tensor() : concatenate(parts, axis);
}

/// Repeats each axis together with its mirror image.
static Tensor padSymmetric(Tensor x, const Shape &before, const Shape &after) {
  for (auto [axis, start, end, extent] :
       llvm::zip(llvm::seq(x.getRank()), before, after, x.getShape())) {
    if (start.is(0) && end.is(0))
      continue;
    x.getBuilder().require(ge(start, 0) & ge(end, 0),
                           "symmetric padding cannot be negative");
    Tensor forth = Tensor::iota(x.getBuilder(), extent);
    Tensor places =
        pad(concatenate({forth, flip(forth, 0)}, 0), start, end, PadMode::Wrap);
    x = gather(x, slice(places, 0, 0, start + extent + end), axis);
  }
  return x;
}

static Tensor translatePad(Invocation &op) {
  Shape before = op.getExtents("before", op[0].getRank()),
        after = op.getExtents("after", op[0].getRank());
  if (op.inputs.size() == 1) {
    size_t mode =
        op.getChoice("mode", {"edge", "reflect", "wrap", "symmetric"});
    constexpr PadMode kModes[] = {PadMode::Edge, PadMode::Reflect,
                                  PadMode::Wrap};
    return mode < std::size(kModes) ? pad(op[0], before, after, kModes[mode])
                                    : padSymmetric(op[0], before, after);
  }
  if (op[1].getRank() != 0)
    op.builder.fail("the filler must have rank 0");
  return op.builder.hasFailed() ? Tensor() : pad(op[0], before, after, op[1]);
}

void importer::addViewTranslations(Translations &table) {
  table["broadcast"] = {"x", "bifc", [](Invocation &op) {
                          return op[0].broadcast(op.getShape());
                        }};
  table["concatenate"] = {"x+", "bifc", translateConcatenate};
  table["constant"] = {"", "", translateConstant};
  table["diagonal"] = {"x", "bifc", translateDiagonal};
  table["extent"] = {"", "", [](Invocation &op) {
                       TensorBuilder &b = op.builder;
                       return Tensor(b, b.makeIntegers(op.getExtent("value"),
                                                       b.getI64Type(),
                                                       /*isScalar=*/true));
                     }};
  table["flip"] = {"x", "bifc", translateFlip};
  table["iota"] = {"", "", [](Invocation &op) {
                     return Tensor::iota(op.builder, op.getExtent("count"));
                   }};
  table["pad"] = {"xx?", "bifc", translatePad};
  table["reshape"] = {
      "x", "bifc", [](Invocation &op) { return op[0].reshape(op.getShape()); }};
  table["slice"] = {"x", "bifc",
                    [](Invocation &op) { return readSlice(op).take(); }};
  table["strided"] = {"x", "bifc", translateStrided};
  table["transpose"] = {"x", "bifc", translateTranspose};
  table["update"] = {"xx", "bifc", translateUpdate};
}
