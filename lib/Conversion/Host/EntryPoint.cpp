//===- EntryPoint.cpp - The function that a library exports ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EntryPoint.h"
#include "Conversion/EntryChecks.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/EinOps.h"
#include "einc/abi.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

static FunctionType getSignature(LLVM::LLVMFuncOp entry) {
  return cast<FunctionType>(
      entry->getAttrOfType<TypeAttr>(kSignatureAttrName).getValue());
}

/// The arrays of arguments and of results, which the entry point takes before
/// the `EincCall`.
static Value getArguments(Operation *op) {
  return op->getParentRegion()->getArguments().drop_back(2).back();
}
static Value getResults(Operation *op) {
  return op->getParentRegion()->getArguments().drop_back().back();
}

/// Calls a function of `Helpers.c` that answers yes or no.
static Value ask(HostBuilder &host, StringRef function, ValueRange arguments) {
  return host.compare(ICmpPredicate::ne,
                      host.call(function, host.i32, arguments),
                      host.getInt(0, host.i32));
}

/// Replaces an op by a buffer at an address. Only views of it are used, so its
/// extents are left undefined.
static void replaceByAddress(HostBuilder &host, Operation *op, Value address) {
  auto buffer = MemRefDescriptor::poison(
      host.builder, op->getLoc(),
      host.converter.convertType(op->getResult(0).getType()));
  buffer.setAllocatedPtr(host.builder, op->getLoc(), address);
  buffer.setAlignedPtr(host.builder, op->getLoc(), address);
  buffer.setConstantOffset(host.builder, op->getLoc(), 0);
  host.replace(op, Value(buffer));
}

/// Fails if a result overlaps a buffer that the code takes to be apart from it.
static void checkOverlap(HostBuilder &host, einrt::DeclareResultsOp op,
                         LLVM::LLVMFuncOp entry) {
  FunctionType signature = getSignature(entry);
  if (signature.getNumResults() == 0 ||
      entry->hasAttr(kUncheckedOverlapAttrName))
    return;
  // Each tensor has the three fields of a `DeclaredTensor`.
  SmallVector<int64_t> tensors;
  auto declare = [&](Type type, int64_t updated) {
    auto memref = dyn_cast<MemRefType>(type);
    llvm::append_values(tensors, getElementBytes(getElementTypeOrSelf(type)),
                        memref ? memref.getRank() : 0, updated);
  };
  auto updates = entry->getAttrOfType<DenseI64ArrayAttr>(kUpdatesAttrName);
  for (Type type : signature.getInputs())
    declare(type, -1);
  for (auto [index, type] : llvm::enumerate(signature.getResults()))
    declare(type, updates ? updates[index] : -1);
  auto getFormat = [&](const Twine &other) {
    return host.getString(("result %lld overlaps " + other).str());
  };
  host.call("eincCheckOverlap", {},
            {host.getCall(), getArguments(op),
             host.getInt(signature.getNumInputs()), getResults(op),
             host.getInt(signature.getNumResults()), host.getWords(tensors),
             getFormat("result %lld"),
             getFormat("argument %lld, which it does not update in place"),
             getFormat("argument %lld, but has another start or shape")});
  host.returnUnless(host.isSound(), [] {});
}

void ein::lowerDeclareResults(HostBuilder &host, einrt::DeclareResultsOp op,
                              LLVM::LLVMFuncOp entry) {
  ImplicitLocOpBuilder &builder = host.builder;
  Value results = getResults(op);
  Value wantsShapes = ask(host, "eincWantsShapes", host.getCall());
  auto extent = op.getExtents().begin();
  for (auto [index, type] : llvm::enumerate(getSignature(entry).getResults())) {
    Value shape =
        host.load(host.pointer,
                  host.getWord(results, 2 * static_cast<int64_t>(index) + 1));
    for (int64_t axis = 0; axis < cast<MemRefType>(type).getRank(); ++axis) {
      Value wanted = host.convert(*extent++),
            address = host.getWord(shape, axis);
      host.choose(
          wantsShapes,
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
  host.check(ask(host, "eincProvideResults", {host.getCall(), results}),
             einrt::getErrorPrefix(op.getLoc()) + "cannot allocate the results",
             {});
  checkOverlap(host, op, entry);
  op.erase();
}

void ein::lowerResult(HostBuilder &host, einrt::ResultOp op) {
  Value buffer =
      host.getWord(getResults(op), 2 * static_cast<int64_t>(op.getPosition()));
  replaceByAddress(host, op, host.load(host.pointer, buffer));
}

void ein::lowerWorkspace(HostBuilder &host, einrt::WorkspaceOp op) {
  ImplicitLocOpBuilder &builder = host.builder;
  Value bytes = host.convert(op.getBytes());
  if (!op.getExtra())
    host.returnUnless(ask(host, "eincIsRun", host.getCall()), [&] {
      LLVM::StoreOp::create(
          builder, bytes, host.getMember(offsetof(EincCall, workspace_bytes)));
    });
  if (op->use_empty())
    return op.erase();
  Value given =
      host.call("eincFindWorkspace", host.pointer,
                {host.getCall(), bytes, host.getInt(op.getExtra(), host.i32)});
  Value isEnough = LLVM::OrOp::create(
      builder, host.compare(ICmpPredicate::eq, bytes, host.getInt(0)),
      host.compare(ICmpPredicate::ne, given,
                   LLVM::ZeroOp::create(builder, host.pointer)));
  replaceByAddress(host, op,
                   host.choose(
                       isEnough, [&] { return given; },
                       [&] { return host.allocate(bytes); }));
}

/// Appends to `values` the call operands for an argument's `EincBuffer`: either
/// a scalar, or the fields of a row-major memref descriptor. Its extents are
/// checked against `type`, and errors refer to it as `name`.
static void unpack(HostBuilder &host, Value buffer, Type type,
                   const Twine &name, SmallVectorImpl<Value> &values) {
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
    host.check(host.compare(isDynamic ? ICmpPredicate::sge : ICmpPredicate::eq,
                            size, host.getInt(isDynamic ? 0 : declared)),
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
  for (auto [index, type] : llvm::enumerate(signature.getInputs()))
    unpack(
        host,
        host.getWord(exported.getArgument(0), 2 * static_cast<int64_t>(index)),
        type, "argument " + Twine(index), values);
  // Both arrays are also passed whole, and the `EincCall` comes last.
  llvm::append_range(values, exported.getArguments());
  LLVM::CallOp::create(builder, entry, values);
  LLVM::ReturnOp::create(builder,
                         host.call("eincEndCall", host.i32, host.getCall()));
}
