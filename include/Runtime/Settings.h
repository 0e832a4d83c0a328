//===- Settings.h - What all calls of a process share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_SETTINGS_H
#define EINC_RUNTIME_SETTINGS_H

#include "Support/Error.h"

#include <functional>

namespace mlir::ein {

/// A long call asks this now and then, on the calling thread, whether to stop.
/// It passes the share of its work that is done, or NaN while it waits for the
/// compiler. It may be null.
using Interrupt = bool (*)(double done);

/// When the compiler runs for an einsum.
enum class CompilePolicy : uint8_t {
  /// A call never waits. Code that will repay its compilation is compiled
  /// meanwhile, and is used if it turns out faster.
  Background,
  /// A call waits for its own code, and timing never chooses a kernel.
  Wait,
  /// Only the prebuilt kernels run.
  Never,
};

/// The policy that was set last, or else the one that `EINC_COMPILE` names. It
/// is `Never` on a thread that has asked for reproducible kernels.
Result<CompilePolicy> getCompilePolicy();
/// Takes `background`, `wait` or `never`. Before `never` takes effect, this
/// waits for the kernels that loaded programs have left for later.
MaybeError setCompilePolicy(std::string_view name,
                            Interrupt interrupt = nullptr);
/// Sets whether this thread's calls run only the prebuilt kernels, whatever the
/// policy, and returns the previous setting. The rounding of such a call
/// depends only on its arguments, its number of threads and the kind of CPU.
bool setReproducible(bool isWanted);

/// The number of compilations for this process, not counting cache hits.
int64_t countCompilations();

} // namespace mlir::ein

#endif // EINC_RUNTIME_SETTINGS_H
