//===- Stopwatches.cpp - A program that times its kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stopwatches.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Jit/Load.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

llvm::Error Stopwatches::compile(Session &session) {
  session.context.loadDialect<LLVM::LLVMDialect>();
  llvm::SaveAndRestore original(session.module,
                                OwningOpRef<ModuleOp>(session.module->clone()));
  session.module->walk([&](einrt::CallOp call) {
    Watch *watch = watches.emplace_back(std::make_unique<Watch>()).get();
    watch->best = {einrt::describePlace(call.getLoc()), call.getKernel().str(),
                   INFINITY};
    OpBuilder builder(call);
    callInProcess(builder, call.getLoc(), start, watch);
    builder.setInsertionPointAfter(call);
    callInProcess(builder, call.getLoc(), stop, watch);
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
    callOnce(*executable);
    for (Watch &watch : llvm::make_pointee_range(watches))
      watch.best.seconds =
          std::min(watch.best.seconds,
                   Seconds(std::exchange(watch.elapsed, {})).count());
  } while (Clock::now() < end);
}

std::vector<KernelTime> Stopwatches::getTimes() const {
  std::vector<KernelTime> times;
  for (const Watch &watch : llvm::make_pointee_range(watches))
    if (watch.best.seconds > 0)
      times.push_back(watch.best);
  return times;
}

llvm::Expected<std::vector<KernelTime>>
ein::profile(const Program &program, const CompileOptions &options,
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
