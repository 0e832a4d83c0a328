//===- Profile.h - The time of each kernel ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PROFILE_PROFILE_H
#define EINC_PROFILE_PROFILE_H

#include "Compiler/Program.h"
#include "Runtime/Executable.h"

namespace mlir::ein {

/// Calls a program once, on typical arguments.
using TypicalCall = function_ref<void(const Executable &)>;

/// The time that one place in a program takes in one call.
struct KernelTime {
  /// The source location, and the name of the node if it has one.
  std::string place;
  /// The name of the kernel, or of the op if it has got none.
  std::string kernel;
  double seconds = 0;
};

/// The best time of each part of a call that ran.
struct CallProfile {
  std::vector<KernelTime> kernels;
  /// The loops and copies that run outside any kernel.
  std::vector<KernelTime> loops;
  /// The time of all else, such as checks, allocations and the stopwatches.
  double otherSeconds = 0;
};

/// Compiles a program with a stopwatch around each kernel and each other loop,
/// and calls it for about so many seconds.
llvm::Expected<CallProfile> profile(const Program &program,
                                    const CompileOptions &options,
                                    TypicalCall callOnce, double seconds);

struct Tuning {
  /// The program as MLIR text, with the fastest plan of each kernel pinned.
  /// Comments give the times of all plans.
  std::string source;
  /// The time in all kernels with their chosen plans, and with the fastest.
  double secondsBefore = 0, secondsAfter = 0;
};

/// Times up to `count` plans for each kernel, in their places in the program.
llvm::Expected<Tuning> tune(const Program &program,
                            const CompileOptions &options, TypicalCall callOnce,
                            size_t count);

} // namespace mlir::ein

#endif // EINC_PROFILE_PROFILE_H
