//===- Lookup.cpp - Accesses at computed indices --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Lookup.h"
#include "Analysis/Layouts.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/ScalarBody.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

std::optional<Table> codegen::findTable(Value buffer, Layouts &layouts) {
  View view = layouts.get(buffer);
  auto type = dyn_cast<MemRefType>(view.root.getType());
  if (!type || !type.getLayout().isIdentity() || type.getMemorySpace())
    return std::nullopt;
  return Table{view.root, view.layout.offset, view.layout.strides};
}

Lookup::Lookup(const Problem &problem, ArrayRef<Operand> reads, Value scalar,
               const Table &table, ValueRange subscripts)
    : linear{scalar, table.buffer, table.offset,
             Shape(problem.extents.size(), problem.getPool().constant(0))} {
  for (auto [index, stride] : llvm::zip(subscripts, table.strides))
    add(reads, index, stride, 1);
}

/// Returns a constant that is small enough to multiply without overflow.
static std::optional<int64_t> getSmallConstant(Value value) {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)) ||
      !constant.isSignedIntN(32))
    return std::nullopt;
  return constant.getSExtValue();
}

/// Narrower arithmetic may wrap around between two lanes, so only `index` is
/// followed.
void Lookup::add(ArrayRef<Operand> reads, Value index, Extent stride,
                 int64_t scale) {
  Extent step = stride * scale;
  for (const Operand &read : reads) {
    if (read.scalar != index || read.buffer)
      continue;
    linear.offset = linear.offset + read.offset * step;
    for (auto [total, own] : llvm::zip(linear.strides, read.strides))
      total = total + own * step;
    return;
  }
  if (std::optional<int64_t> constant = getSmallConstant(index)) {
    linear.offset = linear.offset + step * *constant;
    return;
  }
  Operation *op = isInBody(index) ? index.getDefiningOp() : nullptr;
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
    add(reads, op->getOperand(0), stride, scale);
    return add(reads, op->getOperand(1), stride,
               isa<arith::SubIOp>(op) ? -scale : scale);
  }
  if (isa_and_nonnull<arith::MulIOp>(op))
    if (std::optional<int64_t> factor = getSmallConstant(op->getOperand(1));
        factor && llvm::isInt<32>(scale * *factor))
      return add(reads, op->getOperand(0), stride, scale * *factor);
  indices.push_back(index);
  strides.push_back(step);
}

bool codegen::varyAlong(ValueRange scalars, ArrayRef<Operand> reads,
                        ArrayRef<Axis> axes) {
  llvm::SmallSetVector<Value, 16> needed(scalars.begin(), scalars.end());
  for (size_t next = 0; next < needed.size(); ++next) {
    Value scalar = needed[next];
    const Operand *read = llvm::find_if(
        reads, [&](const Operand &other) { return other.scalar == scalar; });
    Operation *op = scalar.getDefiningOp();
    if (read != reads.end()) {
      if (llvm::any_of(axes, [&](Axis axis) { return read->dependsOn(axis); }))
        return true;
    } else if (isa_and_nonnull<einrt::SumOp>(op)) {
      return true;
    } else if (op && isInBody(scalar)) {
      needed.insert_range(op->getOperands());
    }
  }
  return false;
}
