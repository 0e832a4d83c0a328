//===- LowerRuntime.cpp - Lowers einrt to the LLVM dialect ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BooleanLoads.h"
#include "Conversion/Passes.h"
#include "Dialect/EinRT/SeparateKernels.h"
#include "EntryPoint.h"
#include "Interrupts.h"
#include "Launches.h"
#include "LinkHelpers.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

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
      : module(module), entry(entry), host(module, entry != nullptr),
        builder(host.builder), launches(host) {}

  void run(StringRef symbol);

private:
  void addParameter(LLVM::LLVMFuncOp function);
  void guardRecursion();
  void lower(LLVM::CallOp op);

  ModuleOp module;
  LLVM::LLVMFuncOp entry;
  HostBuilder host;
  ImplicitLocOpBuilder &builder;
  LaunchLowering launches;
  /// The functions that take the `EincCall`.
  DenseMap<StringRef, LLVM::LLVMFuncOp> fallible;
};
} // namespace

void RuntimeLowering::addParameter(LLVM::LLVMFuncOp function) {
  // `insertArgument` refuses a function that returns nothing.
  function.front().addArgument(host.pointer, function.getLoc());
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
    host.check(host.compare(ICmpPredicate::ne,
                            host.call("eincHasStack", host.i32, host.getCall()),
                            host.getInt(0, host.i32)),
               einrt::getErrorPrefix(builder.getLoc()) +
                   "the recursion is too deep for the thread's stack",
               {});
  }
  if (callers.empty())
    return;
  builder.setInsertionPointToStart(&entry.front());
  host.call("eincMeasureStack", {}, host.getCall());
}

void RuntimeLowering::lower(LLVM::CallOp op) {
  StringRef callee = op.getCallee().value_or("");
  if (callee == "malloc") {
    host.replace(op, host.allocate(op.getOperand(0)));
  } else if (callee == "free") {
    host.release(op.getOperand(0));
    op.erase();
  } else if (LLVM::LLVMFuncOp function = fallible.lookup(callee)) {
    auto arguments = llvm::to_vector(op.getOperands());
    arguments.push_back(op->getParentRegion()->getArguments().back());
    auto call = LLVM::CallOp::create(builder, function, arguments);
    host.returnUnless(host.isSound(), [] {});
    host.replace(op, call.getResults());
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

  bool hasRuntime = host.isLibrary;
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    bool isKernel = function->removeAttr(kKernelAttrName) != nullptr;
    if (function.isExternal())
      continue;
    bool isSeparate = function->removeAttr(kSeparateAttrName) != nullptr;
    hasRuntime |= isSeparate;
    if ((isKernel || entry) && !isSeparate)
      function.setLinkage(LLVM::Linkage::Internal);
    if (isKernel || helpers.contains(function.getName())) {
      function.setNoInline(true);
      for (einrt::CountPackedOp count : function.getOps<einrt::CountPackedOp>())
        ops.push_back(count);
      continue;
    }
    // The entry point takes the arrays of arguments and of results.
    if (function == entry) {
      addParameter(function);
      addParameter(function);
    }
    if (entry) {
      addParameter(function);
      fallible[function.getName()] = function;
    }
    llvm::append_range(ops,
                       llvm::make_pointer_range(function.getBody().getOps()));
  }

  auto mayTakeLong = [&](Operation &op) {
    auto call = dyn_cast<LLVM::CallOp>(op);
    return call ? fallible.contains(call.getCallee().value_or(""))
                : isa<einrt::LaunchOp>(op);
  };
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    if (fallible.contains(function.getName()))
      allowInterrupts(host, function, mayTakeLong);

  // Splitting a block moves all later ops, so the ops are lowered in reverse to
  // keep the time linear.
  for (Operation *op : llvm::reverse(ops)) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case([&](LLVM::CallOp call) { lower(call); })
        .Case([&](einrt::DeclareResultsOp results) {
          lowerDeclareResults(host, results, entry);
        })
        .Case([&](einrt::ResultOp result) { lowerResult(host, result); })
        .Case([&](einrt::WorkspaceOp space) { lowerWorkspace(host, space); })
        .Case([&](einrt::LaunchOp launch) { launches.lower(launch); })
        .Case([&](einrt::ThreadsOp) {
          host.replace(op,
                       host.call("eincGetThreads", host.i64, host.getCall()));
        })
        .Case([&](einrt::CountPackedOp count) {
          if (hasRuntime)
            host.call("eincCountPacked", {}, count.getBytes());
          op->erase();
        })
        .Case([&](einrt::AssertOp check) {
          auto numbers = llvm::map_to_vector(
              check.getNumbers(), [&](Value v) { return host.convert(v); });
          host.check(check.getCondition(), check.getLocatedPieces(), numbers);
          op->erase();
        })
        .Case([&](cf::AssertOp check) {
          host.check(check.getArg(),
                     einrt::getErrorPrefix(op->getLoc()) + check.getMsg().str(),
                     {});
          op->erase();
        });
  }
  if (entry) {
    guardRecursion();
    buildEntryPoint(host, symbol, entry);
  }
}

namespace {
struct LowerRuntime : ein::impl::LowerRuntimeBase<LowerRuntime> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerHelperDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = module.getOps<LLVM::LLVMFuncOp>();
    auto entry = llvm::find_if(functions, [](Operation *op) {
      return op->hasAttr(kSignatureAttrName);
    });
    bool isLibrary = entry != functions.end();
    // A kernel by itself calls nothing but Einc's runtime.
    bool needsHelpers = llvm::none_of(functions, [](Operation *op) {
      return op->hasAttr(kSeparateAttrName);
    });
    RuntimeLowering(module, isLibrary ? *entry : nullptr).run(symbol);
    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    loadBooleansAsBytes(module);
    if (needsHelpers && failed(linkHelpers(module, isLibrary)))
      return signalPassFailure();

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
