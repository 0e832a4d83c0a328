//===- Stopwatches.cpp - A program that times its kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stopwatches.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Jit/Load.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::ein;

/// Builds a call of a function of this process, by its address.
template <typename T>
static void callInProcess(OpBuilder &builder, Location loc,
                          void (*function)(T *), T *argument) {
  auto pointer = builder.getType<LLVM::LLVMPointerType>();
  auto getPointer = [&](auto *address) -> Value {
    return LLVM::IntToPtrOp::create(
        builder, loc, pointer,
        LLVM::ConstantOp::create(
            builder, loc,
            builder.getI64IntegerAttr(reinterpret_cast<intptr_t>(address)))
            .getResult());
  };
  LLVM::CallOp::create(builder, loc,
                       LLVM::LLVMFunctionType::get(
                           builder.getType<LLVM::LLVMVoidType>(), {pointer}),
                       ValueRange{getPointer(function), getPointer(argument)});
}

/// Whether an op loops over elements, and calls nothing that has or could have
/// a stopwatch of its own.
static bool isLoopWithoutKernel(Operation *op) {
  return isa<linalg::LinalgOp, LoopLikeOpInterface, memref::CopyOp>(op) &&
         !contains(op, llvm::IsaPred<einrt::CallOp, CallOpInterface>);
}

llvm::Error Stopwatches::compile(Session &session) {
  session.context.loadDialect<LLVM::LLVMDialect>();
  llvm::SaveAndRestore original(session.module,
                                OwningOpRef<ModuleOp>(session.module->clone()));
  session.module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto call = dyn_cast<einrt::CallOp>(op);
    if (!call && !isLoopWithoutKernel(op))
      return WalkResult::advance();
    Watch *watch = watches.emplace_back(std::make_unique<Watch>()).get();
    watch->isKernel = call != nullptr;
    watch->best = {
        einrt::describePlace(op->getLoc()),
        (call ? call.getKernel() : op->getName().getStringRef()).str(),
        INFINITY};
    OpBuilder builder(op);
    callInProcess(builder, op->getLoc(), start, watch);
    builder.setInsertionPointAfter(op);
    callInProcess(builder, op->getLoc(), stop, watch);
    return WalkResult::skip();
  });
  llvm::Expected<Artifact> artifact = session.emit(Threads::Imported);
  if (!artifact)
    return artifact.takeError();
  return loadHere(*artifact, session.pipeline.symbol).moveInto(executable);
}

void Stopwatches::run(TypicalCall callOnce, double seconds) {
  using Seconds = std::chrono::duration<double>;
  auto end = Clock::now() + Seconds(seconds);
  do {
    Clock::time_point begin = Clock::now();
    callOnce(*executable);
    Clock::duration other = Clock::now() - begin;
    for (Watch &watch : llvm::make_pointee_range(watches)) {
      Clock::duration elapsed = std::exchange(watch.elapsed, {});
      watch.best.seconds =
          std::min(watch.best.seconds, Seconds(elapsed).count());
      other -= elapsed;
    }
    otherSeconds = std::min(otherSeconds, Seconds(other).count());
  } while (Clock::now() < end);
}

CallProfile Stopwatches::getTimes() const {
  CallProfile times;
  for (const Watch &watch : llvm::make_pointee_range(watches))
    if (watch.best.seconds > 0)
      (watch.isKernel ? times.kernels : times.loops).push_back(watch.best);
  times.otherSeconds = otherSeconds;
  return times;
}

llvm::Expected<CallProfile> ein::profile(const Program &program,
                                         const CompileOptions &options,
                                         TypicalCall callOnce, double seconds) {
  Session session;
  Stopwatches watches;
  if (failed(session.open(program, options)) || failed(session.plan()))
    return session.takeError();
  if (llvm::Error error = watches.compile(session))
    return error;
  watches.run(callOnce, seconds);
  return watches.getTimes();
}
