//===- Launches.cpp - Lowers launches to calls of the pool ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launches.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace mlir::ein;

/// Calls a launch's kernel. `fields` holds its arguments, and then the number
/// of parts.
static void callKernel(HostBuilder &host, einrt::LaunchOp op,
                       SmallVector<Value> fields, Value part, Value member) {
  fields.insert(fields.end() - 1, part);
  if (op.getThreads())
    fields.push_back(member);
  host.call(op.getKernel(), {}, fields);
}

Value LaunchLowering::getField(LLVM::LLVMStructType record, Value data,
                               size_t index) {
  return LLVM::GEPOp::create(
      builder, host.pointer, record, data,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)});
}

LLVM::LLVMFuncOp LaunchLowering::getPartWork(einrt::LaunchOp op,
                                             LLVM::LLVMStructType record) {
  LLVM::LLVMFuncOp &work = partWorks[op.getKernelAttr()];
  if (work)
    return work;
  OpBuilder::InsertionGuard guard(builder);
  work = host.createFunction(op.getKernel() + ".part", {},
                             {host.pointer, host.i64, host.i32});
  SmallVector<Value> fields;
  for (auto [index, type] : llvm::enumerate(record.getBody()))
    fields.push_back(
        host.load(type, getField(record, work.getArgument(0), index)));
  callKernel(host, op, fields, work.getArgument(1),
             LLVM::ZExtOp::create(builder, host.i64, work.getArgument(2)));
  LLVM::ReturnOp::create(builder, ValueRange());
  return work;
}

void LaunchLowering::lower(einrt::LaunchOp op) {
  SmallVector<Value> fields;
  for (Value argument : op.getArguments()) {
    fields.push_back(host.convert(argument));
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      fields.back() =
          MemRefDescriptor(fields.back())
              .bufferPtr(builder, op.getLoc(), host.converter, type);
  }
  Value parts = fields.emplace_back(host.convert(op.getParts()));
  if (op.getSerial()) {
    Value zero = host.getInt(0);
    callKernel(host, op, fields, zero, zero);
    return op.erase();
  }

  auto record = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), llvm::to_vector(ValueRange(fields).getTypes()));
  Value data;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&op->getParentRegion()->front());
    data =
        LLVM::AllocaOp::create(builder, host.pointer, record, host.getInt(1));
  }
  for (auto [index, field] : llvm::enumerate(fields))
    LLVM::StoreOp::create(builder, field, getField(record, data, index));
  host.call("eincLaunch", {},
            {host.getCall(),
             LLVM::AddressOfOp::create(builder, getPartWork(op, record)), data,
             parts, op.getThreads() ? host.convert(op.getThreads()) : parts});
  op.erase();
}
