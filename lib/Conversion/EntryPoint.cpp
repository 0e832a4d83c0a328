//===- EntryPoint.cpp - The function that a library exports ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EntryPoint.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "einc/abi.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

/// Appends to `values` the call operands for one `EincBuffer`: either a scalar,
/// or the fields of a row-major memref descriptor. An argument's extents are
/// checked against `type`, and errors refer to it as `name`. A result's extents
/// are checked later, at `einrt.declare_results`.
static void unpack(Runtime &runtime, Value buffer, Type type, const Twine &name,
                   bool isResult, SmallVectorImpl<Value> &values) {
  ImplicitLocOpBuilder &builder = runtime.builder;
  Value data = runtime.load(runtime.pointer, buffer);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return values.push_back(runtime.load(
        LLVMTypeConverter(type.getContext()).convertType(type), data));
  Value shape = runtime.load(runtime.pointer, runtime.getWord(buffer, 1));
  SmallVector<Value> sizes, strides(memref.getRank());
  for (auto [axis, declared] : llvm::enumerate(memref.getShape())) {
    Value size = sizes.emplace_back(runtime.load(
        runtime.i64, runtime.getWord(shape, static_cast<int64_t>(axis))));
    bool isDynamic = ShapedType::isDynamic(declared);
    if (!isResult)
      runtime.check(
          runtime.compare(isDynamic ? ICmpPredicate::sge : ICmpPredicate::eq,
                          size, runtime.getInt(isDynamic ? 0 : declared)),
          {llvm::formatv("{0}axis {1} of {2} has extent ",
                         einrt::getErrorPrefix(builder.getLoc()), axis,
                         name.str()),
           isDynamic ? "" : ", not " + std::to_string(declared)},
          size);
  }
  Value stride = runtime.getInt(1);
  for (size_t axis = sizes.size(); axis-- > 0;)
    stride = LLVM::MulOp::create(builder, strides[axis] = stride, sizes[axis]);
  // A descriptor starts with the allocated pointer, the aligned pointer and the
  // offset.
  values.append({data, data, runtime.getInt(0)});
  values.append(sizes);
  values.append(strides);
}

void ein::buildEntryPoint(Runtime &runtime, StringRef symbol,
                          LLVM::LLVMFuncOp entry, FunctionType signature) {
  ImplicitLocOpBuilder &builder = runtime.builder;
  builder.setLoc(entry.getLoc());
  LLVM::LLVMFuncOp exported = runtime.createFunction(
      symbol, runtime.i32, SmallVector<Type>(3, runtime.pointer));
  exported.setLinkage(LLVM::Linkage::External);
  // `EincCall::reserved` is the head of a circular, doubly linked list of the
  // call's allocations. The list and the error message both start empty.
  Value head = runtime.getMember(offsetof(EincCall, reserved));
  LLVM::StoreOp::create(builder, head, head);
  LLVM::StoreOp::create(builder, head, runtime.getWord(head, 1));
  LLVM::StoreOp::create(builder, runtime.getInt(0, builder.getI8Type()),
                        runtime.getMember(offsetof(EincCall, message)));

  // The exported function's first two parameters are the arrays of arguments
  // and of results. Each `EincBuffer` in them takes two 64-bit words.
  SmallVector<Value> values;
  for (bool isResult : {false, true})
    for (auto [index, type] : llvm::enumerate(isResult ? signature.getResults()
                                                       : signature.getInputs()))
      unpack(runtime,
             runtime.getWord(exported.getArgument(isResult),
                             2 * static_cast<int64_t>(index)),
             type, "argument " + Twine(index), isResult, values);
  // The array of results is also passed whole, so that a query can report their
  // shapes. The `EincCall` comes last.
  llvm::append_range(values, exported.getArguments().drop_front());
  LLVM::CallOp::create(builder, entry, values);
  runtime.releaseAll();
  Value failed = LLVM::XOrOp::create(builder, runtime.isSound(),
                                     runtime.getInt(1, builder.getI1Type()));
  LLVM::ReturnOp::create(
      builder, LLVM::ZExtOp::create(builder, runtime.i32, failed).getResult());
}
