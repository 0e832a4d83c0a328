//===- HostBuilder.cpp - Builds the code around kernels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostBuilder.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "einc/abi.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

HostBuilder::HostBuilder(ModuleOp module, bool isLibrary)
    : builder(module.getLoc(), module.getContext()), isLibrary(isLibrary),
      pointer(LLVM::LLVMPointerType::get(module.getContext())),
      i64(builder.getI64Type()), i32(builder.getI32Type()),
      converter(module.getContext()), symbols(module) {}

Value HostBuilder::convert(Value value) {
  Type type = converter.convertType(value.getType());
  if (type == value.getType())
    return value;
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

void HostBuilder::replace(Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    result.replaceAllUsesWith(result.getType() == value.getType()
                                  ? value
                                  : UnrealizedConversionCastOp::create(
                                        builder, result.getType(), value)
                                        .getResult(0));
  op->erase();
}

Value HostBuilder::getInt(int64_t value, Type type) {
  return LLVM::ConstantOp::create(builder, type ? type : i64, value);
}

Value HostBuilder::getWord(Value base, int64_t index) {
  return LLVM::GEPOp::create(
      builder, pointer, i64, base,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
}

Value HostBuilder::getCall() {
  if (isLibrary)
    return builder.getBlock()->getParent()->getArguments().back();
  return LLVM::ZeroOp::create(builder, pointer);
}

Value HostBuilder::getMember(size_t offset) {
  return getWord(getCall(), static_cast<int64_t>(offset / sizeof(int64_t)));
}

Value HostBuilder::load(Type type, Value address) {
  return LLVM::LoadOp::create(builder, type, address);
}

Value HostBuilder::compare(ICmpPredicate predicate, Value lhs, Value rhs) {
  return LLVM::ICmpOp::create(builder, predicate, lhs, rhs);
}

static LLVM::LLVMFunctionType getFunctionType(MLIRContext *context, Type result,
                                              ArrayRef<Type> arguments,
                                              bool isVariadic) {
  return LLVM::LLVMFunctionType::get(result ? result
                                            : LLVM::LLVMVoidType::get(context),
                                     arguments, isVariadic);
}

LLVM::LLVMFuncOp HostBuilder::declare(StringRef name, Type result,
                                      TypeRange arguments, bool isVariadic) {
  if (auto known = symbols.lookup<LLVM::LLVMFuncOp>(name))
    return known;
  OpBuilder detached(builder.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      detached, builder.getLoc(), name,
      getFunctionType(builder.getContext(), result, llvm::to_vector(arguments),
                      isVariadic));
  symbols.insert(function);
  return function;
}

LLVM::LLVMFuncOp HostBuilder::createFunction(const Twine &name, Type result,
                                             ArrayRef<Type> arguments) {
  builder.clearInsertionPoint();
  auto function = LLVM::LLVMFuncOp::create(
      builder, name.str(),
      getFunctionType(builder.getContext(), result, arguments, false),
      LLVM::Linkage::Internal);
  symbols.insert(function);
  builder.setInsertionPointToStart(function.addEntryBlock(builder));
  return function;
}

Value HostBuilder::call(StringRef name, Type result, ValueRange arguments) {
  return LLVM::CallOp::create(
             builder, declare(name, result, arguments.getTypes()), arguments)
      .getResult();
}

Value HostBuilder::addConstant(Type type, Attribute value) {
  OpBuilder detached(builder.getContext());
  auto global = LLVM::GlobalOp::create(
      detached, builder.getLoc(), type, /*isConstant=*/true,
      LLVM::Linkage::Private,
      (isa<StringAttr>(value) ? "einc.message." : "einc.table.") +
          std::to_string(numConstants++),
      value);
  symbols.insert(global);
  return LLVM::AddressOfOp::create(builder, global);
}

Value HostBuilder::getString(StringRef text) {
  return addConstant(
      LLVM::LLVMArrayType::get(builder.getI8Type(), text.size() + 1),
      builder.getStringAttr(text.str() + '\0'));
}

Value HostBuilder::getWords(ArrayRef<int64_t> words) {
  return addConstant(LLVM::LLVMArrayType::get(i64, words.size()),
                     builder.getI64TensorAttr(words));
}

Value HostBuilder::choose(Value condition, function_ref<Value()> ifTrue,
                          function_ref<Value()> ifFalse) {
  Block *before = builder.getBlock();
  Block *after = before->splitBlock(builder.getInsertionPoint());
  auto buildBranch = [&](function_ref<Value()> body) {
    Block *block = builder.createBlock(after);
    Value result = body();
    if (result && after->args_empty())
      after->addArgument(result.getType(), builder.getLoc());
    LLVM::BrOp::create(builder, result ? ValueRange(result) : ValueRange(),
                       after);
    return block;
  };
  Block *trueBlock = buildBranch(ifTrue), *falseBlock = buildBranch(ifFalse);
  builder.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(builder, condition, trueBlock, falseBlock);
  builder.setInsertionPointToStart(after);
  return after->args_empty() ? Value() : after->getArgument(0);
}

void HostBuilder::returnUnless(Value condition, function_ref<void()> leave) {
  Block *before = builder.getBlock();
  Block *after = before->splitBlock(builder.getInsertionPoint());
  Block *exit =
      builder.createBlock(before->getParent(), before->getParent()->end());
  leave();
  SmallVector<Value> results;
  for (Type type :
       cast<LLVM::LLVMFuncOp>(before->getParentOp()).getResultTypes())
    results.push_back(type == i32
                          ? getInt(1, i32)
                          : LLVM::ZeroOp::create(builder, type).getResult());
  LLVM::ReturnOp::create(builder, results);
  builder.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(builder, condition, after, exit);
  builder.setInsertionPointToStart(after);
}

void HostBuilder::check(Value condition, ArrayRef<std::string> pieces,
                        ValueRange numbers) {
  // A file's name may hold a percent sign.
  auto escape = [](StringRef piece) {
    return llvm::join(llvm::split(piece, '%'), "%%");
  };
  std::string format = llvm::join(llvm::map_range(pieces, escape), "%lld");
  returnUnless(condition, [&] {
    SmallVector<Value> arguments;
    if (isLibrary) {
      arguments = {getMember(offsetof(EincCall, message)),
                   getInt(EINC_MESSAGE_BYTES), getString(format)};
    } else {
      call("fflush", i32, {LLVM::ZeroOp::create(builder, pointer)});
      arguments = {getInt(2, i32), getString(format + "\n")};
    }
    LLVM::LLVMFuncOp print =
        declare(isLibrary ? "snprintf" : "dprintf", i32,
                ValueRange(arguments).getTypes(), /*isVariadic=*/true);
    llvm::append_range(arguments, numbers);
    LLVM::CallOp::create(builder, print, arguments);
    if (!isLibrary)
      call("_exit", {}, getInt(1, i32));
  });
}

Value HostBuilder::isSound() {
  Type byte = builder.getI8Type();
  return compare(ICmpPredicate::eq,
                 load(byte, getMember(offsetof(EincCall, message))),
                 getInt(0, byte));
}

Value HostBuilder::allocate(Value bytes) {
  // Outside a library, memory may pass to and from the program's own calls of
  // `malloc` and `free`. A size of 0 could give a null pointer.
  Value block = isLibrary
                    ? call("eincAllocate", pointer, {getCall(), bytes})
                    : call("malloc", pointer,
                           {LLVM::OrOp::create(builder, bytes, getInt(1))});
  check(
      compare(ICmpPredicate::ne, block, LLVM::ZeroOp::create(builder, pointer)),
      {einrt::getErrorPrefix(builder.getLoc()) + "cannot allocate ", " bytes"},
      bytes);
  return block;
}

void HostBuilder::release(Value memory) {
  call(isLibrary ? "eincRelease" : "free", {}, memory);
}
