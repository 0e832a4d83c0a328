//===- Lookups.cpp - Reads and writes by indices --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/ComplexNumbers.h"
#include "Layers/Indexing.h"
#include "Operations/Invocation.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using Kind = arith::AtomicRMWKind;

/// Checks for negative indices, if the operation does not allow them.
static void checkCountsFromStart(Invocation &op, Tensor indices,
                                 Extent extent) {
  if (op.getFlag("from_end", /*otherwise=*/true))
    return;
  Extent least = indices.reduce(Kind::mins, 0, indices.getRank()).toExtent();
  op.builder.require(ge(least, 0), "index ", least,
                     " is out of range for extent ", extent);
}

namespace {
/// The data with all indexed axes joined into one, and offsets into that.
struct JoinedIndices {
  Tensor data, offsets;
  int64_t axis;
};
} // namespace

static std::optional<JoinedIndices> joinIndices(Invocation &op,
                                                size_t firstInput) {
  SmallVector<Tensor> position = op.getInputs(firstInput);
  Shape shape = op[0].getShape();
  int64_t axis = op.getAxis();
  if (axis + position.size() > shape.size())
    op.builder.fail("there are more indices than axes");
  if (op.builder.hasFailed())
    return std::nullopt;
  Shape indexed(ArrayRef(shape).slice(axis, position.size()));
  for (auto [indices, extent] : llvm::zip(position, indexed)) {
    checkCountsFromStart(op, indices, extent);
    indices = resolveIndices(indices, extent);
  }
  shape.erase(shape.begin() + axis + 1, shape.begin() + axis + indexed.size());
  shape[axis] = op.builder.getPool().product(indexed);
  JoinedIndices joined{op[0].reshape(shape),
                       getRowMajorOffsets(indexed, position), axis};
  return op.builder.hasFailed() ? std::nullopt : std::optional(joined);
}

static Tensor translateLookup(Invocation &op) {
  std::optional<JoinedIndices> joined = joinIndices(op, 1);
  return joined ? gather(joined->data, joined->offsets, joined->axis)
                : Tensor();
}

static Kind readCombination(Invocation &op) {
  constexpr Kind kOfFloats[] = {Kind::assign, Kind::addf, Kind::mulf,
                                Kind::maximumf, Kind::minimumf},
                 kOfSigned[] = {Kind::assign, Kind::addi, Kind::muli,
                                Kind::maxs, Kind::mins},
                 kOfUnsigned[] = {Kind::assign, Kind::addi, Kind::muli,
                                  Kind::maxu, Kind::minu},
                 kOfBooleans[] = {Kind::assign, Kind::ori, Kind::andi,
                                  Kind::ori, Kind::andi};
  if (isComplex(op[0]))
    return kOfFloats[op.getChoice("combine", {"set", "add", "multiply"})];
  size_t choice =
      op.getChoice("combine", {"set", "add", "multiply", "maximum", "minimum"});
  if (isFloat(op[0]))
    return kOfFloats[choice];
  if (op[0].getElement().isInteger(1))
    return kOfBooleans[choice];
  return op.inputs.front().isUnsigned ? kOfUnsigned[choice] : kOfSigned[choice];
}

static Tensor translateScatter(Invocation &op) {
  Kind kind = readCombination(op);
  std::optional<JoinedIndices> joined = joinIndices(op, 2);
  if (!joined)
    return {};
  auto [data, offsets, axis] = *joined;
  Shape flat = data.getShape(), read = flat, added = offsets.getShape();
  read.insert(read.erase(read.begin() + axis), added.begin(), added.end());
  flat[axis] = op.builder.getPool().product(added);
  return scatterOnAxis(
             data,
             offsets.flatten().broadcast(ArrayRef(flat).take_front(axis + 1)),
             op[1].broadcast(read).reshape(flat), axis, kind)
      .reshape(op[0].getShape());
}

/// Returns the axis of an operation whose last input has an index for each
/// element, or nothing after a fault.
static std::optional<int64_t> readAxisOfIndices(Invocation &op) {
  Tensor indices = op.inputs.back().tensor;
  int64_t axis = op.getAxis();
  if (indices.getRank() != op[0].getRank())
    op.builder.fail("the indices must have the rank of the data");
  if (op.builder.hasFailed())
    return std::nullopt;
  checkCountsFromStart(op, indices, op[0].getShape()[axis]);
  return axis;
}

static Tensor translateLookupAlong(Invocation &op) {
  std::optional<int64_t> axis = readAxisOfIndices(op);
  return axis ? gather(op[0].flatten(),
                       getOffsetsAlongAxis(op[0].getShape(), op[1], *axis), 0)
              : Tensor();
}

static Tensor translateScatterAlong(Invocation &op) {
  std::optional<int64_t> axis = readAxisOfIndices(op);
  return axis
             ? scatterAlongAxis(op[0], op[2], op[1].broadcast(op[2].getShape()),
                                *axis, readCombination(op))
             : Tensor();
}

static Tensor translateCheck(Invocation &op) {
  Extent holds = op[0].reduce(Kind::andi, 0, op[0].getRank()).toExtent();
  op.builder.require(ne(holds, 0), op.getString("message"));
  return {};
}

void importer::addLookupTranslations(Translations &table) {
  table["check"] = {"b", "", translateCheck};
  table["lookup"] = {"xi+", "bifc", translateLookup};
  table["lookup_along"] = {"xi", "bifc", translateLookupAlong};
  table["scatter"] = {"xxi+", "bifc", translateScatter};
  table["scatter_along"] = {"xxi", "bifc", translateScatterAlong};
}
