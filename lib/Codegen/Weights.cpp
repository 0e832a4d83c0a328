//===- Weights.cpp - Packing constants at compile time --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Weights.h"
#include "Lanes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The elements of a constant buffer, or nothing.
static ArrayRef<char> getConstantBytes(Value buffer, SymbolTable &symbols) {
  auto access = buffer ? buffer.getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto global =
      access ? symbols.lookup<memref::GlobalOp>(access.getName()) : nullptr;
  ElementsAttr value = global ? global.getConstantInitValue() : nullptr;
  if (auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(value))
    return resource.getData();
  auto dense = dyn_cast_or_null<DenseIntOrFPElementsAttr>(value);
  return dense && !dense.isSplat() && !dense.getElementType().isInteger(1)
             ? dense.getRawData()
             : ArrayRef<char>();
}

/// Copies a box, given by each axis's extent and its stride in bytes.
static char *gatherBytes(char *to, const char *from,
                         ArrayRef<std::pair<int64_t, int64_t>> axes,
                         int64_t elementBytes) {
  if (axes.empty())
    return std::copy_n(from, elementBytes, to);
  auto [extent, stride] = axes.front();
  if (axes.size() == 1 && stride == elementBytes)
    return std::copy_n(from, extent * elementBytes, to);
  for (int64_t index = 0; index < extent; ++index)
    to =
        gatherBytes(to, from + index * stride, axes.drop_front(), elementBytes);
  return to;
}

/// The width of the panels, or 0 if none divides the extent.
static int64_t choosePanelWidth(int64_t extent, int64_t lanes,
                                const Target &target) {
  constexpr int64_t kRegistersPerColumn = 8;
  int64_t most = target.vectorRegisters / kRegistersPerColumn;
  if (extent <= most * lanes)
    return extent;
  for (int64_t columns = most; columns >= 2; --columns)
    if (extent % (columns * lanes) == 0)
      return columns * lanes;
  return 0;
}

void WeightPacker::pack(Problem &problem, OpBuilder &host) {
  Axes written = problem.writes.front().getOrder();
  if (!problem.sum || problem.sum->factors.size() != 2 || written.empty())
    return;
  Axis axis = written.back();
  MutableArrayRef<Factor> factors = problem.sum->factors;
  bool isFirst = factors.front().dependsOn(axis);
  Factor &wide = factors[isFirst ? 0 : 1], &other = factors[isFirst ? 1 : 0];
  if (other.dependsOn(axis) || wide.reads.size() != 1 || !wide.dependsOn(axis))
    return;
  Operand &read = wide.reads.front();
  ArrayRef<char> source = getConstantBytes(read.buffer, symbols);
  int64_t elementBytes = read.getElementBytes();
  // Broadcast axes have no stride, so a dense read takes each element once.
  std::optional<Axes> dense = read.getDenseOrder(problem.extents);
  if (source.empty() || !dense || !read.offset.is(0) ||
      !(problem.getPool().product(problem.getExtents(*dense)) * elementBytes)
           .is(llvm::size(source)))
    return;
  int64_t extent = problem.extents[axis].estimate(),
          lanes = problem.getMaxLanes(target.vectorBytes);
  int64_t width = choosePanelWidth(extent, lanes, target);
  if (width < lanes)
    return;

  ExtentPool &pool = problem.getPool();
  if (width < extent)
    problem.splitAxis(axis,
                      {pool.constant(extent / width), pool.constant(width)});
  Axes order = problem.orderLoops(read.getOrder());
  llvm::stable_sort(order, [&](Axis lhs, Axis rhs) {
    return std::pair(lhs == axis, problem.isSummed[lhs]) <
           std::pair(rhs == axis, problem.isSummed[rhs]);
  });
  Walk walk;
  for (Axis next : order)
    walk.emplace_back(problem.extents[next].estimate(), read.getPitch(next));

  auto original = read.buffer.getDefiningOp<memref::GetGlobalOp>();
  auto type =
      MemRefType::get(llvm::size(source) / elementBytes, read.getElementType());
  StringAttr &name = copies[{original.getName(), walk}];
  if (!name) {
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(source.size(), kLineBytes);
    gatherBytes(blob.getMutableData().data(), source.data(), walk,
                elementBytes);
    OpBuilder detached(host.getContext());
    name = symbols.insert(memref::GlobalOp::create(
        detached, original.getLoc(), "packed", host.getStringAttr("private"),
        type,
        DenseResourceElementsAttr::get(
            RankedTensorType::get(type.getShape(), type.getElementType()),
            "packed", std::move(blob)),
        /*constant=*/true, host.getI64IntegerAttr(kLineBytes)));
  }
  read.buffer = memref::GetGlobalOp::create(host, original.getLoc(), type,
                                            name.getValue());
  read.layOut(order, problem.extents);
}
