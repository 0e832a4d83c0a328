//===- Bench.cpp - einc bench ---------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Compiler/Explanation.h"
#include "Profile/Profile.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

static void bench();
static Command command("bench", "Time a program on given or random inputs",
                       bench);
static CallFlags flags(command);
static cl::list<std::string>
    inputs(cl::Positional, cl::desc("[IN.npy | SHAPE ...]"), cl::sub(command));
static cl::opt<double> duration("seconds",
                                cl::desc("How long to repeat the call"),
                                cl::init(1), cl::sub(command));

static cl::opt<bool>
    profiles("profile",
             cl::desc("Also time each kernel and loop, by source op"),
             cl::sub(command));

static cl::opt<bool>
    noHints("no-hints",
            cl::desc("Time the code that is compiled without shapes, as "
                     "Python's is at first"),
            cl::sub(command));

static void printProfile(CallProfile profile) {
  double total = profile.otherSeconds;
  for (const KernelTime &time :
       llvm::concat<KernelTime>(profile.kernels, profile.loops))
    total += time.seconds;
  auto printTime = [&](double seconds) -> raw_ostream & {
    return llvm::outs() << llvm::formatv("  {0,9:F4} ms {1,6:P1}  ",
                                         seconds * 1e3, seconds / total);
  };
  auto printList = [&](StringRef title, std::vector<KernelTime> &times) {
    llvm::stable_sort(times, [](const KernelTime &lhs, const KernelTime &rhs) {
      return lhs.seconds > rhs.seconds;
    });
    if (!times.empty())
      llvm::outs() << title << "\n";
    for (const auto &[place, kernel, seconds] : times)
      printTime(seconds) << llvm::formatv("{0,-16} {1}\n", kernel, place);
  };
  printList("kernels", profile.kernels);
  printList("loops without a kernel", profile.loops);
  llvm::outs() << "remainder\n";
  printTime(profile.otherSeconds)
      << "checks, allocations, scalar code and the stopwatches\n";
}

template <typename Action>
static double getSeconds(Action action) {
  auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

static void bench() {
  constexpr size_t kMinCalls = 5, kMaxCalls = 1000000;
  Program program = flags.load(inputs);
  CompileOptions options = flags.getOptions();
  RepeatedCall call(
      getInputs(program.getSignature(), inputs, /*allowShapes=*/true),
      options.threads, flags.file);
  specialize(options, program.getSignature(), getShapes(call.arguments),
             !flags.noSpecialize && !noHints);
  if (noHints)
    options.hints.clear();
  std::shared_ptr<const Executable> executable;
  double compileTime =
      getSeconds([&] { executable = compileHere(program, options); });

  call(*executable);
  std::vector<double> times;
  for (double total = 0; times.size() < kMinCalls ||
                         (total < duration && times.size() < kMaxCalls);
       total += times.back())
    times.push_back(getSeconds([&] { call(*executable); }));
  llvm::sort(times);

  double median = times[times.size() / 2], bytes = 0;
  for (const Array &array :
       llvm::concat<const Array>(call.arguments, call.results))
    bytes += static_cast<double>(array.memory.size());
  double flops =
      check(Explanation::get(program, options, getShapes(call.arguments)))
          .getFlops();
  llvm::outs() << llvm::formatv("compile  {0:F0} ms\n", compileTime * 1e3)
               << llvm::formatv("run      {0:F4} ms (median of {1}, best "
                                "{2:F4} ms, {3} thread{4})\n",
                                median * 1e3, times.size(), times.front() * 1e3,
                                options.threads,
                                options.threads == 1 ? "" : "s")
               << llvm::formatv("speed    {0:F1} GFLOP/s, {1:F1} GB/s\n",
                                flops / median / 1e9, bytes / median / 1e9);
  if (profiles)
    printProfile(check(profile(program, options, call, duration)));
}
