//===- Workspace.h - Memory for the intermediates of a call -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_WORKSPACE_H
#define EINC_LIB_RUNTIME_WORKSPACE_H

#include "Platform/Memory.h"

#include <vector>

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
  /// Gives one more piece, or null, to a call that learns its needs as it goes
  /// and does not use `reserve`. The next such call finds room for them all.
  /// Each piece is as aligned as the sizes of those before it.
  char *take(int64_t bytes);

private:
  std::optional<Memory> memory;
  /// The bytes of all pieces, and those pieces for which `memory` had no room.
  int64_t takenBytes = 0;
  std::vector<Memory> spilled;
  /// How many other workspaces the thread had in use when it reserved this.
  std::optional<size_t> level;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_WORKSPACE_H
