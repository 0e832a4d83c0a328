//===- ModelInputs.h - What callers pass to a model -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_MODELINPUTS_H
#define EINC_SUPPORT_MODELINPUTS_H

#include "Support/Ranges.h"

#include <string>

namespace mlir::ein {

/// What a caller will pass to an ONNX model, beyond what that declares.
struct ModelInputs {
  /// The inputs that become arguments although they have an initializer.
  std::vector<std::string> overridden = {};
  /// An example of each argument's shape, or none. It gives the rank if the
  /// model does not. If it has two sizes for one `dim_param`, the axes of that
  /// name are independent. A negative size is unknown.
  std::vector<Sizes> shapes = {};
};

/// The name of the last argument of a model that draws random numbers. It has
/// two `i64`: the number of the call, and the seed of nodes that have none.
constexpr const char *kRandomStateName = "einc_random_state";

} // namespace mlir::ein

#endif // EINC_SUPPORT_MODELINPUTS_H
