//===- LowerRuntime.cpp - Lowers einrt to the LLVM dialect ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "EntryPoint.h"
#include "Runtime.h"
#include "einc/abi.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ein {
#define GEN_PASS_DEF_LOWERRUNTIME
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

namespace {
/// Lowers `einrt` ops, assertions and allocations. It runs after dialect
/// conversion, because a failure returns from the function, and so needs the
/// function's final blocks and signature.
class RuntimeLowering {
public:
  RuntimeLowering(ModuleOp module, LLVM::LLVMFuncOp entry)
      : module(module), entry(entry), converter(module.getContext()),
        runtime(module, entry != nullptr), builder(runtime.builder) {}

  void run(StringRef symbol);

private:
  void addParameter(LLVM::LLVMFuncOp function);
  void guardRecursion();
  Value convert(Value value);
  void replace(Operation *op, ValueRange values);
  void lower(einrt::DeclareResultsOp op);
  void lower(einrt::WorkspaceOp op);
  void lower(einrt::LaunchOp op);
  void lower(LLVM::CallOp op);
  LLVM::LLVMFuncOp getWorker(einrt::LaunchOp op, LLVM::LLVMStructType record);
  FunctionType getSignature() {
    return cast<FunctionType>(
        entry->getAttrOfType<TypeAttr>(kSignatureAttrName).getValue());
  }

  ModuleOp module;
  LLVM::LLVMFuncOp entry;
  LLVMTypeConverter converter;
  Runtime runtime;
  ImplicitLocOpBuilder &builder;
  DenseMap<Attribute, LLVM::LLVMFuncOp> workers;
  /// The functions that take the `EincCall`.
  DenseMap<StringRef, LLVM::LLVMFuncOp> fallible;
};
} // namespace

void RuntimeLowering::addParameter(LLVM::LLVMFuncOp function) {
  // `insertArgument` refuses a function that returns nothing.
  function.front().addArgument(runtime.pointer, function.getLoc());
  function.removeArgAttrsAttr();
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      function.getFunctionType().getReturnType(),
      llvm::to_vector(function.front().getArgumentTypes())));
}

/// Adds a stack check to each function that may recurse. After inlining, that
/// is any function but the entry point that still calls another.
void RuntimeLowering::guardRecursion() {
  auto callsAnother = [&](LLVM::LLVMFuncOp function) {
    return llvm::any_of(
        function.getOps<LLVM::CallOp>(), [&](LLVM::CallOp call) {
          return fallible.contains(call.getCallee().value_or(""));
        });
  };
  SmallVector<LLVM::LLVMFuncOp> callers;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (function != entry && callsAnother(function))
      callers.push_back(function);
  for (LLVM::LLVMFuncOp function : callers) {
    builder.setLoc(function.getLoc());
    builder.setInsertionPointToStart(&function.front());
    runtime.checkStack();
  }
  if (callers.empty())
    return;
  builder.setInsertionPointToStart(&entry.front());
  runtime.measureStack();
}

Value RuntimeLowering::convert(Value value) {
  Type type = converter.convertType(value.getType());
  if (type == value.getType())
    return value;
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

void RuntimeLowering::replace(Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    result.replaceAllUsesWith(result.getType() == value.getType()
                                  ? value
                                  : UnrealizedConversionCastOp::create(
                                        builder, result.getType(), value)
                                        .getResult(0));
  op->erase();
}

void RuntimeLowering::lower(einrt::DeclareResultsOp op) {
  Value results = entry.getArguments().drop_back().back();
  Value isQuery = runtime.compare(
      ICmpPredicate::ne,
      runtime.load(runtime.i64, runtime.getMember(offsetof(EincCall, query))),
      runtime.getInt(0));
  auto extent = op.getExtents().begin();
  for (auto [index, type] : llvm::enumerate(getSignature().getResults())) {
    Value shape = runtime.load(
        runtime.pointer,
        runtime.getWord(results, 2 * static_cast<int64_t>(index) + 1));
    for (int64_t axis = 0; axis < cast<MemRefType>(type).getRank(); ++axis) {
      Value wanted = convert(*extent++), address = runtime.getWord(shape, axis);
      runtime.choose(
          isQuery,
          [&] {
            LLVM::StoreOp::create(builder, wanted, address);
            return Value();
          },
          [] { return Value(); });
      Value given = runtime.load(runtime.i64, address);
      runtime.check(
          runtime.compare(ICmpPredicate::eq, given, wanted),
          {llvm::formatv("{0}axis {1} of result {2} has extent ",
                         einrt::getErrorPrefix(op.getLoc()), axis, index),
           ", but its buffer has ", ""},
          {wanted, given});
    }
  }
  op.erase();
}

void RuntimeLowering::lower(einrt::WorkspaceOp op) {
  Value bytes = convert(op.getBytes());
  Value sizeMember = runtime.getMember(offsetof(EincCall, workspace_bytes));
  Value query =
      runtime.load(runtime.i64, runtime.getMember(offsetof(EincCall, query)));
  runtime.returnUnless(
      runtime.compare(ICmpPredicate::eq, query, runtime.getInt(0)),
      [&] { LLVM::StoreOp::create(builder, bytes, sizeMember); });
  Value given = runtime.load(runtime.pointer,
                             runtime.getMember(offsetof(EincCall, workspace)));
  Value room = LLVM::SelectOp::create(
      builder,
      runtime.compare(ICmpPredicate::eq, given,
                      LLVM::ZeroOp::create(builder, runtime.pointer)),
      runtime.getInt(0), runtime.load(runtime.i64, sizeMember));
  Value memory =
      op->use_empty()
          ? given
          : runtime.choose(
                runtime.compare(ICmpPredicate::sle, bytes, room),
                [&] { return given; }, [&] { return runtime.allocate(bytes); });
  auto buffer = MemRefDescriptor::poison(builder, op.getLoc(),
                                         converter.convertType(op.getType()));
  buffer.setAllocatedPtr(builder, op.getLoc(), memory);
  buffer.setAlignedPtr(builder, op.getLoc(), memory);
  buffer.setConstantOffset(builder, op.getLoc(), 0);
  replace(op, Value(buffer));
}

/// A function that runs the parts that no other thread has claimed. Its record
/// holds the next part's number, the number of parts, and the arguments.
LLVM::LLVMFuncOp RuntimeLowering::getWorker(einrt::LaunchOp op,
                                            LLVM::LLVMStructType record) {
  LLVM::LLVMFuncOp &worker = workers[op.getKernelAttr()];
  if (worker)
    return worker;
  OpBuilder::InsertionGuard guard(builder);
  worker =
      runtime.createFunction(op.getKernel() + ".worker", {}, runtime.pointer);
  worker.setNoInline(true);
  Value data = worker.getArgument(0);
  SmallVector<Value> arguments;
  for (auto [index, type] : llvm::drop_begin(llvm::enumerate(record.getBody())))
    arguments.push_back(runtime.load(
        type, LLVM::GEPOp::create(
                  builder, runtime.pointer, record, data,
                  ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)})));
  Value parts = arguments.front();
  arguments.erase(arguments.begin());
  Block *claim = worker.addBlock();
  LLVM::BrOp::create(builder, claim);
  builder.setInsertionPointToStart(claim);
  Value part = LLVM::AtomicRMWOp::create(builder, LLVM::AtomicBinOp::add, data,
                                         runtime.getInt(1),
                                         LLVM::AtomicOrdering::monotonic);
  runtime.returnUnless(runtime.compare(ICmpPredicate::slt, part, parts), [] {});
  arguments.append({part, parts});
  runtime.call(op.getKernel(), {}, arguments);
  LLVM::BrOp::create(builder, claim);
  return worker;
}

void RuntimeLowering::lower(einrt::LaunchOp op) {
  Value parts = convert(op.getParts());
  SmallVector<Value> members{runtime.getInt(0), parts};
  for (Value argument : op.getArguments()) {
    members.push_back(convert(argument));
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      members.back() = MemRefDescriptor(members.back())
                           .bufferPtr(builder, op.getLoc(), converter, type);
  }
  if (op.getSerial()) {
    std::rotate(members.begin(), members.begin() + 2, members.end());
    runtime.call(op.getKernel(), {}, members);
    return op.erase();
  }

  auto record = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), llvm::to_vector(ValueRange(members).getTypes()));
  Value data;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&op->getParentRegion()->front());
    data = LLVM::AllocaOp::create(builder, runtime.pointer, record,
                                  runtime.getInt(1));
  }
  for (auto [index, member] : llvm::enumerate(members))
    LLVM::StoreOp::create(
        builder, member,
        LLVM::GEPOp::create(
            builder, runtime.pointer, record, data,
            ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)}));
  runtime.runInParallel(getWorker(op, record), data, parts);
  op.erase();
}

void RuntimeLowering::lower(LLVM::CallOp op) {
  StringRef callee = op.getCallee().value_or("");
  if (callee == "malloc") {
    replace(op, runtime.allocate(op.getOperand(0)));
  } else if (callee == "free") {
    runtime.release(op.getOperand(0));
    op.erase();
  } else if (LLVM::LLVMFuncOp function = fallible.lookup(callee)) {
    auto arguments = llvm::to_vector(op.getOperands());
    arguments.push_back(op->getParentRegion()->getArguments().back());
    auto call = LLVM::CallOp::create(builder, function, arguments);
    runtime.returnUnless(runtime.isSound(), [] {});
    replace(op, call.getResults());
  }
}

void RuntimeLowering::run(StringRef symbol) {
  // The functions that kernels call are plain arithmetic, such as an integer
  // power. They cannot fail, so they get no `EincCall`.
  DenseSet<StringRef> helpers;
  module.walk([&](LLVM::CallOp call) {
    if (call->getParentOp()->hasAttr(kKernelAttrName))
      helpers.insert(call.getCallee().value_or(""));
  });

  SmallVector<Operation *> ops;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    bool isKernel = function->removeAttr(kKernelAttrName) != nullptr;
    if (function.isExternal())
      continue;
    if (isKernel || entry)
      function.setLinkage(LLVM::Linkage::Internal);
    if (isKernel || helpers.contains(function.getName())) {
      function.setNoInline(true);
      continue;
    }
    if (function == entry)
      addParameter(function);
    if (entry) {
      addParameter(function);
      fallible[function.getName()] = function;
    }
    llvm::append_range(ops,
                       llvm::make_pointer_range(function.getBody().getOps()));
  }

  // Splitting a block moves all later ops, so the ops are lowered in reverse to
  // keep the time linear.
  for (Operation *op : llvm::reverse(ops)) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<einrt::DeclareResultsOp, einrt::WorkspaceOp, einrt::LaunchOp,
              LLVM::CallOp>([&](auto typed) { lower(typed); })
        .Case([&](einrt::ThreadsOp) { replace(op, runtime.getThreads()); })
        .Case([&](einrt::AssertOp check) {
          auto numbers = llvm::map_to_vector(
              check.getNumbers(), [&](Value v) { return convert(v); });
          runtime.check(check.getCondition(), check.getLocatedPieces(),
                        numbers);
          op->erase();
        })
        .Case([&](cf::AssertOp check) {
          runtime.check(
              check.getArg(),
              einrt::getErrorPrefix(op->getLoc()) + check.getMsg().str(), {});
          op->erase();
        });
  }
  if (entry) {
    guardRecursion();
    buildEntryPoint(runtime, symbol, entry, getSignature());
    entry->removeAttr(kSignatureAttrName);
  }
}

namespace {
/// Any byte but 0 is true, as in NumPy, but LLVM reads only the lowest bit.
void loadWholeByte(LLVM::LoadOp op) {
  if (!op.getType().isInteger(1))
    return;
  IRRewriter rewriter(op);
  Type byte = rewriter.getI8Type();
  Value loaded =
      LLVM::LoadOp::create(rewriter, op.getLoc(), byte, op.getAddr());
  rewriter.replaceOpWithNewOp<LLVM::ICmpOp>(
      op, LLVM::ICmpPredicate::ne, loaded,
      LLVM::ZeroOp::create(rewriter, op.getLoc(), byte));
}

struct LowerRuntime : ein::impl::LowerRuntimeBase<LowerRuntime> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = module.getOps<LLVM::LLVMFuncOp>();
    auto entry = llvm::find_if(functions, [](Operation *op) {
      return op->hasAttr(kSignatureAttrName);
    });
    RuntimeLowering(module, entry == functions.end() ? nullptr : *entry)
        .run(symbol);
    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    module.walk(loadWholeByte);

    WalkResult result = module.getBody()->walk([](Operation *op) -> WalkResult {
      if (isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect()) ||
          isa<UnrealizedConversionCastOp>(op))
        return WalkResult::advance();
      return op->emitOpError("cannot be lowered to native code");
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
