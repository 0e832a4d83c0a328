//===- Runtime.cpp - What generated code needs around kernels -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "einc/abi.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

Runtime::Runtime(ModuleOp module, bool isLibrary)
    : builder(module.getLoc(), module.getContext()), isLibrary(isLibrary),
      pointer(LLVM::LLVMPointerType::get(module.getContext())),
      i64(builder.getI64Type()), i32(builder.getI32Type()), module(module),
      symbols(module) {}

Value Runtime::getInt(int64_t value, Type type) {
  return LLVM::ConstantOp::create(builder, type ? type : i64, value);
}

Value Runtime::getWord(Value base, int64_t index) {
  return LLVM::GEPOp::create(
      builder, pointer, i64, base,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
}

Value Runtime::getMember(size_t offset) {
  Value call = builder.getBlock()->getParent()->getArguments().back();
  return getWord(call, static_cast<int64_t>(offset / sizeof(int64_t)));
}

Value Runtime::load(Type type, Value address) {
  return LLVM::LoadOp::create(builder, type, address);
}

Value Runtime::compare(ICmpPredicate predicate, Value lhs, Value rhs) {
  return LLVM::ICmpOp::create(builder, predicate, lhs, rhs);
}

static LLVM::LLVMFunctionType getFunctionType(MLIRContext *context, Type result,
                                              ArrayRef<Type> arguments,
                                              bool isVariadic) {
  return LLVM::LLVMFunctionType::get(result ? result
                                            : LLVM::LLVMVoidType::get(context),
                                     arguments, isVariadic);
}

LLVM::LLVMFuncOp Runtime::declare(StringRef name, Type result,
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

LLVM::LLVMFuncOp Runtime::createFunction(const Twine &name, Type result,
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

Value Runtime::call(StringRef name, Type result, ValueRange arguments) {
  return LLVM::CallOp::create(
             builder, declare(name, result, arguments.getTypes()), arguments)
      .getResult();
}

Value Runtime::getString(StringRef text) {
  OpBuilder detached(builder.getContext());
  auto global = LLVM::GlobalOp::create(
      detached, builder.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), text.size() + 1),
      /*isConstant=*/true, LLVM::Linkage::Private,
      "einc.message." + std::to_string(numStrings++),
      builder.getStringAttr(text.str() + '\0'));
  symbols.insert(global);
  return LLVM::AddressOfOp::create(builder, global);
}

Value Runtime::choose(Value condition, function_ref<Value()> ifTrue,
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

void Runtime::returnUnless(Value condition, function_ref<void()> leave) {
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

void Runtime::check(Value condition, ArrayRef<std::string> pieces,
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

Value Runtime::isSound() {
  Type byte = builder.getI8Type();
  return compare(ICmpPredicate::eq,
                 load(byte, getMember(offsetof(EincCall, message))),
                 getInt(0, byte));
}

// Until a call fails, the last word of `EincCall::message` holds the lowest
// address of the thread's stack.
constexpr size_t kStackEndOffset = sizeof(EincCall) - sizeof(void *);

void Runtime::measureStack() {
  // Room for any `pthread_attr_t`, and then for the stack's size.
  constexpr int64_t kAttributeWords = 16;
  Value attributes = LLVM::AllocaOp::create(builder, pointer, i64,
                                            getInt(kAttributeWords + 1));
  Value end = getMember(kStackEndOffset);
  Value status = call("pthread_getattr_np", i32,
                      {call("pthread_self", i64, {}), attributes});
  choose(
      compare(ICmpPredicate::eq, status, getInt(0, i32)),
      [&] {
        call("pthread_attr_getstack", i32,
             {attributes, end, getWord(attributes, kAttributeWords)});
        call("pthread_attr_destroy", i32, attributes);
        return Value();
      },
      [&] {
        LLVM::StoreOp::create(builder, getInt(0), end);
        return Value();
      });
}

void Runtime::checkStack() {
  // Enough for a kernel, or for printing the error.
  constexpr int64_t kReserveBytes = 64 << 10;
  Value here = LLVM::PtrToIntOp::create(
      builder, i64, LLVM::AllocaOp::create(builder, pointer, i64, getInt(1)));
  // The comparison is unsigned, so that the check passes on a coroutine's
  // stack, whether that lies above or below the thread's.
  Value room =
      LLVM::SubOp::create(builder, here, load(i64, getMember(kStackEndOffset)));
  check(compare(ICmpPredicate::ugt, room, getInt(kReserveBytes)),
        einrt::getErrorPrefix(builder.getLoc()) +
            "the recursion is too deep for the thread's stack",
        {});
}

// In a library, each allocation has a header of this many words. It links the
// allocation into the circular list at `EincCall::reserved`, so that a failure
// deep in the program leaks nothing.
constexpr int64_t kHeaderWords = 8;

Value Runtime::allocate(Value bytes) {
  constexpr int64_t kAlignment = kHeaderWords * sizeof(int64_t);
  Value padded =
      LLVM::AddOp::create(builder, bytes, getInt(2 * kAlignment - 1));
  Value size = isLibrary
                   ? LLVM::AndOp::create(builder, padded, getInt(-kAlignment))
                   : bytes;
  // A size of 0 may give a null pointer.
  Value block = isLibrary
                    ? call("aligned_alloc", pointer, {getInt(kAlignment), size})
                    : call("malloc", pointer,
                           {LLVM::OrOp::create(builder, size, getInt(1))});
  check(
      compare(ICmpPredicate::ne, block, LLVM::ZeroOp::create(builder, pointer)),
      {einrt::getErrorPrefix(builder.getLoc()) + "cannot allocate ", " bytes"},
      bytes);
  if (!isLibrary)
    return block;
  Value head = getMember(offsetof(EincCall, reserved)),
        next = load(pointer, head);
  LLVM::StoreOp::create(builder, next, block);
  LLVM::StoreOp::create(builder, head, getWord(block, 1));
  LLVM::StoreOp::create(builder, block, getWord(next, 1));
  LLVM::StoreOp::create(builder, block, head);
  return getWord(block, kHeaderWords);
}

void Runtime::release(Value memory) {
  if (isLibrary) {
    memory = getWord(memory, -kHeaderWords);
    Value next = load(pointer, memory),
          previous = load(pointer, getWord(memory, 1));
    LLVM::StoreOp::create(builder, next, previous);
    LLVM::StoreOp::create(builder, previous, getWord(next, 1));
  }
  call("free", {}, memory);
}

void Runtime::releaseAll() {
  Value head = getMember(offsetof(EincCall, reserved));
  Block *before = builder.getBlock();
  Block *after = before->splitBlock(builder.getInsertionPoint());
  Block *test = builder.createBlock(after), *body = builder.createBlock(after);
  builder.setInsertionPointToEnd(before);
  LLVM::BrOp::create(builder, test);
  builder.setInsertionPointToEnd(test);
  Value first = load(pointer, head);
  LLVM::CondBrOp::create(builder, compare(ICmpPredicate::eq, first, head),
                         after, body);
  builder.setInsertionPointToEnd(body);
  release(getWord(first, kHeaderWords));
  LLVM::BrOp::create(builder, test);
  builder.setInsertionPointToStart(after);
}

Value Runtime::isLinked(LLVM::LLVMFuncOp function) {
  if (isLibrary)
    return getInt(1, builder.getI1Type());
  function.setLinkage(LLVM::Linkage::ExternWeak);
  return compare(ICmpPredicate::ne,
                 LLVM::AddressOfOp::create(builder, function),
                 LLVM::ZeroOp::create(builder, pointer));
}

Value Runtime::getThreads() {
  LLVM::LLVMFuncOp getDefault = declare("omp_get_max_threads", i32, {});
  Value asked =
      isLibrary ? load(i64, getMember(offsetof(EincCall, threads))) : getInt(0);
  return choose(
      compare(ICmpPredicate::sgt, asked, getInt(0)), [&] { return asked; },
      [&] {
        return choose(
            isLinked(getDefault),
            [&]() -> Value {
              return LLVM::SExtOp::create(builder, i64,
                                          call(getDefault.getName(), i32, {}));
            },
            [&] { return getInt(1); });
      });
}

void Runtime::runInParallel(LLVM::LLVMFuncOp worker, Value data,
                            Value threads) {
  // GCC's entry point, which LLVM's and Intel's runtimes offer too.
  LLVM::LLVMFuncOp fork =
      declare("GOMP_parallel", {}, {pointer, pointer, i32, i32});
  Value forks = LLVM::AndOp::create(
      builder, compare(ICmpPredicate::sgt, threads, getInt(1)), isLinked(fork));
  choose(
      forks,
      [&] {
        return call(fork.getName(), {},
                    {LLVM::AddressOfOp::create(builder, worker), data,
                     LLVM::TruncOp::create(builder, i32, threads),
                     getInt(0, i32)});
      },
      [&] { return call(worker.getName(), {}, data); });
}
