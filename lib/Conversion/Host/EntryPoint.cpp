//===- EntryPoint.cpp - The function that a library exports ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EntryPoint.h"
#include "Conversion/Passes.h"
#include "einc/abi.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

static FunctionType getSignature(LLVM::LLVMFuncOp entry) {
  return cast<FunctionType>(
      entry->getAttrOfType<TypeAttr>(kSignatureAttrName).getValue());
}

void ein::lowerDeclareResults(HostBuilder &host, einrt::DeclareResultsOp op,
                              LLVM::LLVMFuncOp entry) {
  ImplicitLocOpBuilder &builder = host.builder;
  Value results = entry.getArguments().drop_back().back();
  Value isQuery = host.compare(
      ICmpPredicate::ne,
      host.load(host.i64, host.getMember(offsetof(EincCall, query))),
      host.getInt(0));
  auto extent = op.getExtents().begin();
  for (auto [index, type] : llvm::enumerate(getSignature(entry).getResults())) {
    Value shape =
        host.load(host.pointer,
                  host.getWord(results, 2 * static_cast<int64_t>(index) + 1));
    for (int64_t axis = 0; axis < cast<MemRefType>(type).getRank(); ++axis) {
      Value wanted = host.convert(*extent++),
            address = host.getWord(shape, axis);
      host.choose(
          isQuery,
          [&] {
            LLVM::StoreOp::create(builder, wanted, address);
            return Value();
          },
          [] { return Value(); });
      Value given = host.load(host.i64, address);
      host.check(
          host.compare(ICmpPredicate::eq, given, wanted),
          {llvm::formatv("{0}axis {1} of result {2} has extent ",
                         einrt::getErrorPrefix(op.getLoc()), axis, index),
           ", but its buffer has ", ""},
          {wanted, given});
    }
  }
  op.erase();
}

void ein::lowerWorkspace(HostBuilder &host, einrt::WorkspaceOp op) {
  ImplicitLocOpBuilder &builder = host.builder;
  Value bytes = host.convert(op.getBytes());
  Value sizeMember = host.getMember(offsetof(EincCall, workspace_bytes));
  Value query = host.load(host.i64, host.getMember(offsetof(EincCall, query)));
  host.returnUnless(host.compare(ICmpPredicate::eq, query, host.getInt(0)),
                    [&] { LLVM::StoreOp::create(builder, bytes, sizeMember); });
  Value given =
      host.load(host.pointer, host.getMember(offsetof(EincCall, workspace)));
  Value room = LLVM::SelectOp::create(
      builder,
      host.compare(ICmpPredicate::eq, given,
                   LLVM::ZeroOp::create(builder, host.pointer)),
      host.getInt(0), host.load(host.i64, sizeMember));
  Value memory =
      op->use_empty()
          ? given
          : host.choose(
                host.compare(ICmpPredicate::sle, bytes, room),
                [&] { return given; }, [&] { return host.allocate(bytes); });
  auto buffer = MemRefDescriptor::poison(
      builder, op.getLoc(), host.converter.convertType(op.getType()));
  buffer.setAllocatedPtr(builder, op.getLoc(), memory);
  buffer.setAlignedPtr(builder, op.getLoc(), memory);
  buffer.setConstantOffset(builder, op.getLoc(), 0);
  host.replace(op, Value(buffer));
}

/// Appends to `values` the call operands for one `EincBuffer`: either a scalar,
/// or the fields of a row-major memref descriptor. An argument's extents are
/// checked against `type`, and errors refer to it as `name`. A result's extents
/// are checked later, at `einrt.declare_results`.
static void unpack(HostBuilder &host, Value buffer, Type type,
                   const Twine &name, bool isResult,
                   SmallVectorImpl<Value> &values) {
  ImplicitLocOpBuilder &builder = host.builder;
  Value data = host.load(host.pointer, buffer);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return values.push_back(host.load(host.converter.convertType(type), data));
  Value shape = host.load(host.pointer, host.getWord(buffer, 1));
  SmallVector<Value> sizes, strides(memref.getRank());
  for (auto [axis, declared] : llvm::enumerate(memref.getShape())) {
    Value size = sizes.emplace_back(
        host.load(host.i64, host.getWord(shape, static_cast<int64_t>(axis))));
    bool isDynamic = ShapedType::isDynamic(declared);
    if (!isResult)
      host.check(
          host.compare(isDynamic ? ICmpPredicate::sge : ICmpPredicate::eq, size,
                       host.getInt(isDynamic ? 0 : declared)),
          {llvm::formatv("{0}axis {1} of {2} has extent ",
                         einrt::getErrorPrefix(builder.getLoc()), axis,
                         name.str()),
           isDynamic ? "" : ", not " + std::to_string(declared)},
          size);
  }
  Value stride = host.getInt(1);
  for (size_t axis = sizes.size(); axis-- > 0;)
    stride = LLVM::MulOp::create(builder, strides[axis] = stride, sizes[axis]);
  // A descriptor starts with the allocated pointer, the aligned pointer and the
  // offset.
  values.append({data, data, host.getInt(0)});
  values.append(sizes);
  values.append(strides);
}

void ein::buildEntryPoint(HostBuilder &host, StringRef symbol,
                          LLVM::LLVMFuncOp entry) {
  FunctionType signature = getSignature(entry);
  entry->removeAttr(kSignatureAttrName);
  ImplicitLocOpBuilder &builder = host.builder;
  builder.setLoc(entry.getLoc());
  LLVM::LLVMFuncOp exported =
      host.createFunction(symbol, host.i32, SmallVector<Type>(3, host.pointer));
  exported.setLinkage(LLVM::Linkage::External);
  host.call("eincBeginCall", {}, host.getCall());

  // The exported function's first two parameters are the arrays of arguments
  // and of results. Each `EincBuffer` in them takes two 64-bit words.
  SmallVector<Value> values;
  for (bool isResult : {false, true})
    for (auto [index, type] : llvm::enumerate(isResult ? signature.getResults()
                                                       : signature.getInputs()))
      unpack(host,
             host.getWord(exported.getArgument(isResult),
                          2 * static_cast<int64_t>(index)),
             type, "argument " + Twine(index), isResult, values);
  // The array of results is also passed whole, so that a query can report their
  // shapes. The `EincCall` comes last.
  llvm::append_range(values, exported.getArguments().drop_front());
  LLVM::CallOp::create(builder, entry, values);
  LLVM::ReturnOp::create(builder,
                         host.call("eincEndCall", host.i32, host.getCall()));
}
