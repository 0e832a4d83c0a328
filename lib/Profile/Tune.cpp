//===- Tune.cpp - Choosing plans by their times ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The program is compiled once for each rank of candidate, which all kernels
// take at once. Each kernel is so timed on its real operands, as warm or cold
// as the kernels before it leave them.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Candidates.h"
#include "Stopwatches.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
struct TunedKernel {
  einrt::KernelOp op;
  std::vector<PlanCandidate> candidates;
  /// For each candidate, the time of all calls of the kernel.
  std::vector<double> seconds;

  size_t findWinner() const {
    // A rival must lower the time below this fraction, which noise seldom does.
    constexpr double kGainToWin = 0.98;
    size_t best = llvm::min_element(seconds) - seconds.begin();
    return seconds[best] < kGainToWin * seconds.front() ? best : 0;
  }
};
} // namespace

static void printPin(raw_ostream &os, TunedKernel &kernel, StringRef name) {
  size_t winner = kernel.findWinner();
  os << "\n// Milliseconds, estimated cycles and summary of each plan. The "
        "cost model "
        "chose the first.\n";
  for (auto [rank, candidate, seconds] :
       llvm::enumerate(kernel.candidates, kernel.seconds))
    os << llvm::formatv("// {0} {1,10:F5} {2,12:F0}  {3}\n",
                        rank == winner ? "*" : " ", seconds * 1e3,
                        candidate.cycles, candidate.description);
  kernel.op.setPlanAttr(kernel.candidates[winner].plan);
  kernel.op.setSymName(name);
  kernel.op.print(os, OpPrintingFlags().useLocalScope());
  os << "\n";
}

/// Prints the program without any pins that it had, and then the new ones.
static llvm::Error
printTuned(raw_ostream &os, const Program &program,
           llvm::MapVector<StringRef, TunedKernel> &kernels) {
  ParsedModule parsed;
  if (llvm::Error error = parsed.parseWhole(program))
    return error;
  ModuleOp module = *parsed.module;
  for (auto pin : llvm::make_early_inc_range(module.getOps<einrt::KernelOp>()))
    if (pin.symbolKnownUseEmpty(module))
      pin.erase();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo());
  // The pins go inside the module, which is the only op whose last brace starts
  // a line.
  size_t end = StringRef(text).find("\n}");
  os << StringRef(text).take_front(end + 1);
  for (auto &[name, kernel] : kernels)
    printPin(os, kernel, ("tuned." + name).str());
  os << StringRef(text).drop_front(end + 1);
  return llvm::Error::success();
}

llvm::Expected<Tuning> ein::tune(const Program &program,
                                 const CompileOptions &options,
                                 TypicalCall callOnce, size_t count) {
  // The candidates take this many turns of so many seconds each, so that a
  // machine that is busy for a while misleads none of them.
  constexpr int kTurns = 5;
  constexpr double kTurnSeconds = 0.02;
  Session session;
  if (failed(session.open(program, options)) || failed(session.plan()))
    return session.takeError();
  llvm::MapVector<StringRef, TunedKernel> kernels;
  size_t numRanks = 0;
  for (auto op : session.module->getOps<einrt::KernelOp>()) {
    auto candidates =
        listCandidates(op, *session.machine, options.threads, count);
    if (failed(candidates))
      return session.takeError();
    numRanks = std::max(numRanks, candidates->size());
    kernels[op.getSymName()] = {op, *candidates,
                                std::vector<double>(candidates->size())};
  }

  std::vector<Stopwatches> versions(numRanks);
  for (auto [rank, version] : llvm::enumerate(versions)) {
    for (auto &[name, kernel] : kernels)
      kernel.op.setPlanAttr(
          kernel.candidates[rank < kernel.candidates.size() ? rank : 0].plan);
    if (llvm::Error error = version.compile(session))
      return error;
  }
  for (int turn = 0; turn < kTurns; ++turn)
    for (Stopwatches &version : versions)
      version.run(callOnce, kTurnSeconds);
  for (auto [rank, version] : llvm::enumerate(versions))
    for (const KernelTime &time : version.getTimes().kernels)
      if (std::vector<double> &seconds = kernels[time.kernel].seconds;
          rank < seconds.size())
        seconds[rank] += time.seconds;

  Tuning tuning;
  for (auto &[name, kernel] : kernels) {
    tuning.secondsBefore += kernel.seconds.front();
    tuning.secondsAfter += kernel.seconds[kernel.findWinner()];
  }
  llvm::raw_string_ostream os(tuning.source);
  if (llvm::Error error = printTuned(os, program, kernels))
    return error;
  return tuning;
}
