//===- Launches.cpp - Lowers launches to calls of the pool ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launches.h"
#include "Conversion/Passes.h"
#include "Dialect/EinRT/SeparateKernels.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace mlir::ein;

/// Calls a launch's kernel. `fields` holds its arguments, and then the number
/// of parts. The address of a deferred kernel's code follows those.
static void callKernel(HostBuilder &host, einrt::LaunchOp op, bool isDeferred,
                       SmallVector<Value> fields, Value part, Value member) {
  Value code = isDeferred ? fields.pop_back_val() : Value();
  fields.insert(fields.end() - 1, part);
  if (op.getThreads())
    fields.push_back(member);
  if (!code) {
    host.call(op.getKernel(), {}, fields);
    return;
  }
  auto type = LLVM::LLVMFunctionType::get(
      LLVM::LLVMVoidType::get(op.getContext()),
      llvm::to_vector(ValueRange(fields).getTypes()));
  fields.insert(fields.begin(), code);
  LLVM::CallOp::create(host.builder, type, fields);
}

Value LaunchLowering::getField(LLVM::LLVMStructType record, Value data,
                               size_t index) {
  return LLVM::GEPOp::create(
      builder, host.pointer, record, data,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)});
}

LLVM::LLVMFuncOp LaunchLowering::getPartWork(einrt::LaunchOp op,
                                             LLVM::LLVMStructType record,
                                             bool isDeferred) {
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
  callKernel(host, op, isDeferred, fields, work.getArgument(1),
             LLVM::ZExtOp::create(builder, host.i64, work.getArgument(2)));
  LLVM::ReturnOp::create(builder, ValueRange());
  return work;
}

Value LaunchLowering::getRecord(einrt::LaunchOp op,
                                LLVM::LLVMStructType record) {
  Value &data = records[{op->getParentRegion(), record}];
  if (!data) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&op->getParentRegion()->front());
    data =
        LLVM::AllocaOp::create(builder, host.pointer, record, host.getInt(1));
  }
  return data;
}

void LaunchLowering::launch(einrt::LaunchOp op, Value code) {
  bool isDeferred = code != nullptr;
  SmallVector<Value> fields;
  for (Value argument : op.getArguments()) {
    fields.push_back(host.convert(argument));
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      fields.back() =
          MemRefDescriptor(fields.back())
              .bufferPtr(builder, op.getLoc(), host.converter, type);
  }
  Value parts = fields.emplace_back(host.convert(op.getParts()));
  if (isDeferred)
    fields.push_back(code);
  if (op.getSerial()) {
    Value zero = host.getInt(0);
    return callKernel(host, op, isDeferred, fields, zero, zero);
  }

  auto record = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), llvm::to_vector(ValueRange(fields).getTypes()));
  Value data = getRecord(op, record);
  for (auto [index, field] : llvm::enumerate(fields))
    LLVM::StoreOp::create(builder, field, getField(record, data, index));
  Value work =
      LLVM::AddressOfOp::create(builder, getPartWork(op, record, isDeferred));
  host.call(kLaunchFunctionName, {},
            {host.getCall(), work, data, parts,
             op.getThreads() ? host.convert(op.getThreads()) : parts});
}

void LaunchLowering::lower(einrt::LaunchOp op) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(op, op.getKernelAttr());
  // A kernel that is at hand tests its own guard, so no branch is needed here.
  if (!kernel || !kernel->hasAttr(kDeferredAttrName)) {
    launch(op, /*code=*/nullptr);
    return op.erase();
  }
  auto findAndLaunch = [&] {
    Value code =
        host.call("eincFindKernel", host.pointer,
                  {LLVM::AddressOfOp::create(builder, kernel), host.getCall()});
    host.returnUnless(host.compare(LLVM::ICmpPredicate::ne, code,
                                   LLVM::ZeroOp::create(builder, host.pointer)),
                      [] {});
    launch(op, code);
    return Value();
  };
  host.choose(host.compare(LLVM::ICmpPredicate::ne, host.convert(op.getParts()),
                           host.getInt(0)),
              findAndLaunch, [] { return Value(); });
  op.erase();
}
