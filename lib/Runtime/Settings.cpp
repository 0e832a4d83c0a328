//===- Settings.cpp - What all calls of a process share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Settings.h"
#include "Programs/DeferredKernels.h"

#include <atomic>
#include <utility>

using namespace mlir::ein;

static Result<CompilePolicy> parsePolicy(std::string_view name,
                                         std::string_view what) {
  if (name == "background")
    return CompilePolicy::Background;
  if (name == "wait")
    return CompilePolicy::Wait;
  if (name == "never")
    return CompilePolicy::Never;
  return invalid(what, " must be 'background', 'wait' or 'never', not '", name,
                 "'");
}

static std::atomic<std::optional<CompilePolicy>> chosenPolicy{std::nullopt};
static thread_local bool isReproducible = false;

bool mlir::ein::setReproducible(bool isWanted) {
  return std::exchange(isReproducible, isWanted);
}

Result<CompilePolicy> mlir::ein::getCompilePolicy() {
  if (isReproducible)
    return CompilePolicy::Never;
  if (std::optional<CompilePolicy> policy = chosenPolicy)
    return *policy;
  const char *name = std::getenv("EINC_COMPILE");
  Result<CompilePolicy> policy =
      parsePolicy(name && *name ? name : "background", "EINC_COMPILE");
  if (policy)
    chosenPolicy = *policy;
  return policy;
}

MaybeError mlir::ein::setCompilePolicy(std::string_view name,
                                       Interrupt interrupt) {
  Result<CompilePolicy> policy = parsePolicy(name, "the compile policy");
  if (!policy)
    return policy.getError();
  if (*policy == CompilePolicy::Never)
    if (MaybeError error = compileDeferredKernels(interrupt))
      return error;
  chosenPolicy = *policy;
  return std::nullopt;
}
