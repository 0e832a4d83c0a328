//===- Checker.h - Why a plan is refused ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_CHECKER_H
#define EINC_LIB_CODEGEN_PLAN_CHECKER_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/Twine.h"

#include <string>

namespace mlir::ein::codegen {

/// Tests the rules that a plan must follow, and remembers the first it breaks.
class Checker {
public:
  /// Returns `holds`. The message is the field's full name, and then `rule`.
  bool require(bool holds, const Twine &field, const Twine &rule) {
    if (!holds && error.empty())
      error = ("'" + prefix + field + "' " + rule).str();
    return holds;
  }

  /// Runs `check` on the fields that are nested in one field.
  bool within(const Twine &field, function_ref<void()> check) {
    std::string outer = std::exchange(prefix, (prefix + field + ".").str());
    check();
    prefix = std::move(outer);
    return passes();
  }

  bool passes() const { return error.empty(); }
  StringRef getError() const { return error; }

private:
  std::string prefix, error;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_CHECKER_H
