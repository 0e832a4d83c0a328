//===- Signature.h - The types that an entry point takes --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PROTOCOL_SIGNATURE_H
#define EINC_PROTOCOL_SIGNATURE_H

#include "Support/Element.h"
#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// Stands in `Sizes` for an extent that only a call tells.
constexpr int64_t kAnySize = -1;

/// The type of an argument or result. A scalar counts as a tensor of rank 0.
struct TensorSpec {
  Element element = Element::F32;
  Sizes shape;
  bool isRanked = true;
  /// The name that an imported model gives it, which may hold any bytes.
  std::string name = {};
  /// For a result, the argument whose buffer it may share, or -1.
  int64_t updates = -1;

  bool isStatic() const;
  bool admits(ArrayRef<int64_t> sizes) const;
  /// The type as MLIR spells it.
  std::string str() const;
};

struct Signature {
  std::string name;
  std::vector<TensorSpec> arguments, results;
  /// What the compiler had to say of the entry point, a line for each warning.
  std::string warnings = {};

  /// Fails, with what was expected and what came, unless the argument may have
  /// this type.
  MaybeError checkArgument(size_t index, const TensorSpec &given) const;
  MaybeError checkArgumentCount(size_t count) const;
};

/// The size of a static tensor. Fails if that is beyond `int64_t`.
Result<int64_t> countBytes(const TensorSpec &type);

} // namespace mlir::ein

#endif // EINC_PROTOCOL_SIGNATURE_H
