//===- ImageWidener.cpp - Widening bytes once for all windows -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/ImageWidener.h"
#include "Dialect/Ein/Scalars.h"
#include "Passes/KernelEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Value ImageWidener::addWidening(einrt::CallOp call, Value bytes,
                                int64_t likelyCount, Value byte, Value wide) {
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  bytes = KernelEditor::getPassedValue(bytes, call);
  auto type = cast<MemRefType>(bytes.getType());
  ExtentPool pool;
  Extent count = type.hasStaticShape()
                     ? pool.constant(type.getNumElements())
                     : pool.symbol({0, INT64_MAX}, likelyCount);
  SmallVector<Value> sizes;
  if (!type.hasStaticShape()) {
    Value product = arith::ConstantIndexOp::create(builder, 1);
    for (OpFoldResult size :
         memref::getMixedSizes(builder, call.getLoc(), bytes))
      product = builder.createOrFold<arith::MulIOp>(
          product,
          getValueOrCreateConstantIndexOp(builder, call.getLoc(), size));
    sizes.push_back(product);
  }
  Value result = memref::AllocOp::create(
      builder,
      MemRefType::get(count.getConstant().value_or(ShapedType::kDynamic),
                      wide.getType()),
      sizes, builder.getI64IntegerAttr(kLineBytes));

  Extent zero = pool.constant(0), one = pool.constant(1);
  Problem map;
  map.extents = {one, count};
  map.isSummed = {false, false};
  map.reads = {{byte, bytes, zero, {zero, one}}};
  map.writes = {{wide, result, zero, {zero, one}}};
  OutlinedKernel outlined = outline(Kernel(map), "widen_image", call.getLoc());
  einrt::CallOp::create(
      builder, kernels.intern(std::move(outlined.op), symbols).getSymName(),
      outlined.arguments, sizes);
  return result;
}

bool ImageWidener::widenPairs(einrt::CallOp call, Factor &image,
                              int64_t likelyCount) {
  auto pair = image.value.getDefiningOp<einrt::WidenPairOp>();
  if (!pair)
    return false;
  Operand &read = image.reads.front();
  ImplicitLocOpBuilder builder(pair.getLoc(), pair);
  Value byte = builder.clone(*read.scalar.getDefiningOp())->getResult(0);
  byte.setType(builder.getI8Type());
  Value half = buildCast(builder, pair.getLoc(), byte, builder.getI16Type(),
                         !pair.getIsSigned());
  // The offsets count pairs, and so hold for the new buffer too.
  read.buffer = addWidening(call, read.buffer, likelyCount, byte, half);
  read.scalar = image.value;
  read.isConstant = false;
  return true;
}

bool ImageWidener::multiplyFloats(einrt::CallOp call, Problem &nest,
                                  Factor &image, int64_t likelyCount) {
  // Any sum of so many products of bytes is an integer that `f32` holds.
  constexpr int64_t kMaxTerms = (1 << 24) / (UINT8_MAX * UINT8_MAX);
  Sum &sum = *nest.sum;
  auto widensByte = [](const Factor &factor) {
    Operation *op = factor.value.getDefiningOp();
    return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op) &&
           op->getOperand(0).getType().isInteger(8);
  };
  if (!(sum.update->arithmetic == Arithmetic::of(Element::I32)) ||
      !llvm::all_of(sum.factors, widensByte) ||
      image.value.getDefiningOp()->getOperand(0) !=
          image.reads.front().scalar ||
      !le(nest.getPool().product(nest.getExtents(nest.getSummedAxes())),
          kMaxTerms)
           .is(1))
    return false;

  Operation *total = sum.totals.front().getDefiningOp();
  ImplicitLocOpBuilder builder(total->getLoc(), total);
  Type real = builder.getF32Type();
  for (Factor &factor : sum.factors) {
    Operation *op = factor.value.getDefiningOp();
    factor.value = buildCast(builder, op->getLoc(), op->getOperand(0), real,
                             isa<arith::ExtUIOp>(op));
  }
  Operand &read = image.reads.front();
  read.buffer =
      addWidening(call, read.buffer, likelyCount, read.scalar, image.value);
  read.scalar = image.value;
  read.isConstant = false;

  sum.update = machine.findUpdate(Arithmetic::of(Element::F32));
  sum.identity = builder.getZeroAttr(real);
  sum.totals = {builder.clone(*total)->getResult(0)};
  sum.totals.front().setType(real);
  Value integer = arith::FPToSIOp::create(builder, builder.getI32Type(),
                                          sum.totals.front());
  for (Operand &write : nest.writes)
    if (write.scalar == total->getResult(0))
      write.scalar = integer;
  total->getResult(0).replaceAllUsesWith(integer);
  return true;
}

bool ImageWidener::widen(einrt::CallOp call, const Kernel &kernel,
                         Problem &nest) {
  // From so many windows for each element on, the copy takes less time than
  // packing. Below so many results for each window, as in a depthwise
  // convolution, the product would only wait for more memory.
  constexpr double kLeastWindows = 2, kLeastResults = 8;
  if (!nest.sum || !nest.sum->update || nest.sum->subtotal ||
      !kernel.guard.is(1))
    return false;
  AxisSizes extents = nest.getEstimates();
  for (Factor &factor : nest.sum->factors) {
    if (factor.reads.size() != 1 || !factor.reads.front().buffer)
      continue;
    const Operand &read = factor.reads.front();
    auto type = dyn_cast<MemRefType>(
        KernelEditor::getPassedValue(read.buffer, call).getType());
    if (!type || llvm::any_of(kernel.nests, [&](const Problem &other) {
          return llvm::any_of(other.writes, [&](const Operand &write) {
            return write.buffer == read.buffer;
          });
        }))
      continue;
    int64_t bytes = read.getElementBytes() * (read.offset.estimate() + 1);
    for (Axis axis : read.getOrder())
      bytes += read.getByteStride(axis) * (extents[axis] - 1);
    if (type.hasStaticShape())
      bytes = type.getNumElements();
    Axes others = nest.getParallelAxes();
    llvm::erase_if(others, [&](Axis axis) { return read.dependsOn(axis); });
    if (getVolume(extents, others) >= kLeastResults &&
        getVolume(extents, read.getOrder()) *
                static_cast<double>(read.getElementBytes()) >=
            kLeastWindows * static_cast<double>(bytes) &&
        (widenPairs(call, factor, bytes) ||
         multiplyFloats(call, nest, factor, bytes)))
      return true;
  }
  return false;
}
