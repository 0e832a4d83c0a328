//===- Specializer.h - The compile policy -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_SPECIALIZER_H
#define EINC_LIB_RUNTIME_REQUESTS_SPECIALIZER_H

#include "Requests/SharedCode.h"

#include <array>
#include <cmath>

namespace mlir::ein {

/// The threads to plan code for that must serve every later limit too, or 0 if
/// it is to follow each call's. Plans for a known number are a little faster.
/// But if the limit may yet rise, and no compiler may then work in the
/// background, code must be able to use more threads as it is.
unsigned choosePlannedThreads(unsigned limit);

/// A source of up to this many bytes mostly compiles in under a second.
constexpr size_t kSmallSourceBytes = 16 << 10;

/// The seconds for which general code runs, in all, before each further step
/// is taken to get specialized code. The defaults are an einsum's.
struct Patience {
  static Patience forSource(const Source &source);

  /// The disk cache is asked. That takes another thread a tenth of this time.
  double lookup = 0.002;
  /// The code is compiled on an idle core. That takes about as long, and what
  /// has run for so long is likely to run for as long again.
  double compile = 0.1;
  /// The compiler competes with the calls, which may leave no core idle.
  double compete = INFINITY;
};

/// Applies the compile policy to a computation that general code can already
/// run: an einsum on the prebuilt kernels, or a program with dynamic extents.
class Specializer {
public:
  /// `describe` gives the request for specialized code. Under the policy
  /// `wait`, the first `callsBeforeWaiting` calls run the general code.
  Specializer(std::function<Request()> describe, int64_t callsBeforeWaiting,
              Patience patience = {})
      : describe(std::move(describe)), patience(patience),
        callsBeforeWaiting(callsBeforeWaiting) {}

  /// Makes one call. `run` gets the specialized code, or null for the general.
  MaybeError call(CompilePolicy policy, Interrupt interrupt,
                  llvm::function_ref<MaybeError(const Executable *)> run);
  /// The specialized code if it has won under the policy `background`, or null.
  const Executable *getWinner() const {
    return phase == Phase::SpecializedWon ? code.get() : nullptr;
  }

private:
  enum class Phase : uint8_t {
    /// The general code runs, and its time is added up.
    Cold,
    /// The general code still runs. The disk cache has been asked for
    /// specialized code, and in `Requested` the compiler has been asked too.
    LookedUp,
    Requested,
    /// Both kinds of code are there, and take turns to be timed.
    Racing,
    SpecializedWon,
    GeneralWon,
  };

  Request getRequest() const;
  /// Returns no error if the compilation fails in a way that lets the general
  /// code run instead.
  MaybeError waitForCode(Interrupt interrupt);
  /// Records the time of a call, and advances the phase if that is due.
  void record(bool wasSpecialized, double seconds);

  std::function<Request()> describe;
  Patience patience;
  SharedCode code;
  std::atomic<Phase> phase = Phase::Cold;
  std::atomic<int64_t> callsBeforeWaiting;
  /// Whether a compilation that a call waited for has failed.
  std::atomic<bool> hasFailed = false;
  /// The calls in the race: of the general code, and of the specialized.
  std::array<std::atomic<int>, 2> laps = {};

  // The runtime's lock guards the rest.
  std::shared_ptr<Job> job;
  double totalSeconds = 0;
  /// The deadline that the compiler has missed, or 0. It is asked again only
  /// under a longer one.
  double missedSeconds = 0;
  std::array<double, 2> bestSeconds = {INFINITY, INFINITY};
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_SPECIALIZER_H
