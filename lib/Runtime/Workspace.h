//===- Workspace.h - Memory for the intermediates of a call -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_WORKSPACE_H
#define EINC_LIB_RUNTIME_WORKSPACE_H

#include "Platform/Memory.h"

namespace mlir::ein {

/// Memory for the intermediates of one call. Fresh pages cost as much as a
/// memory-bound kernel, so each thread keeps its last workspace for its next.
class Workspace {
public:
  Workspace() = default;
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  /// Must be called once, before `data`.
  MaybeError reserve(int64_t bytes);
  char *data() const { return memory ? memory->data() : nullptr; }

private:
  std::optional<Memory> memory;
  /// How many other workspaces the thread had in use when it reserved this.
  std::optional<size_t> level;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_WORKSPACE_H
