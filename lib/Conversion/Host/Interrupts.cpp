//===- Interrupts.cpp - Lets the caller stop long loops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Interrupts.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace mlir::ein;
using LLVM::ICmpPredicate;

/// Loops of scalar ops ask once in so many iterations, which they count
/// together. That is under a millisecond, and hides the cost of asking.
constexpr int64_t kIterationsPerQuestion = 1 << 14;

static Value askWhetherToStop(HostBuilder &host) {
  return host.call("eincShouldStop", host.i32, host.getCall());
}

/// Counts an iteration at the address `counter`, and asks if it is time.
static Value askSometimes(HostBuilder &host, Value counter) {
  Value count = LLVM::AddOp::create(host.builder, host.load(host.i64, counter),
                                    host.getInt(1));
  Value phase = LLVM::URemOp::create(host.builder, count,
                                     host.getInt(kIterationsPerQuestion));
  // A count that only grew would be an induction variable of every loop, each
  // starting where the last ended. LLVM takes exponential time over those.
  LLVM::StoreOp::create(host.builder, phase, counter);
  return host.choose(
      host.compare(ICmpPredicate::ne, phase, host.getInt(0)),
      [&] { return host.getInt(0, host.i32); },
      [&] { return askWhetherToStop(host); });
}

void ein::allowInterrupts(HostBuilder &host, LLVM::LLVMFuncOp function,
                          function_ref<bool(Operation &)> mayTakeLong) {
  if (function.getBody().hasOneBlock())
    return;
  DominanceInfo dominance;
  CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
  SmallVector<std::pair<Block *, bool>> headers;
  for (CFGLoop *loop : loops.getLoopsInPreorder())
    headers.emplace_back(loop->getHeader(),
                         llvm::any_of(loop->blocks(), [&](Block *block) {
                           return llvm::any_of(*block, mayTakeLong);
                         }));
  if (headers.empty())
    return;

  ImplicitLocOpBuilder &builder = host.builder;
  builder.setLoc(function.getLoc());
  builder.setInsertionPointToStart(&function.front());
  Value counter =
      LLVM::AllocaOp::create(builder, host.pointer, host.i64, host.getInt(1));
  LLVM::StoreOp::create(builder, host.getInt(0), counter);
  for (auto [header, isSlow] : headers) {
    builder.setLoc(header->back().getLoc());
    builder.setInsertionPointToStart(header);
    Value stops = isSlow ? askWhetherToStop(host) : askSometimes(host, counter);
    host.check(host.compare(ICmpPredicate::eq, stops, host.getInt(0, host.i32)),
               einrt::getErrorPrefix(builder.getLoc()) +
                   "the loop was interrupted",
               {});
  }
}
