//===- Workspace.cpp - Memory for the intermediates of a call -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workspace.h"

#include <array>
#include <utility>

using namespace mlir::ein;

static thread_local size_t workspacesInUse = 0;

namespace {
/// The workspaces that a thread keeps, by nesting depth. They nest because a
/// call's steps have their own, and because a signal handler may make another
/// call. Those that nest deeper are not kept.
struct KeptWorkspaces : std::array<std::optional<Memory>, 3> {
  /// Handlers of `atexit` run after this, and may still call. Their workspaces
  /// then count as too deep to keep.
  ~KeptWorkspaces() { workspacesInUse = size(); }
};
} // namespace

static thread_local KeptWorkspaces keptWorkspaces;

/// Pages that are never touched cost nothing, so a small workspace gets room to
/// double. Sizes that creep up then seldom need a new one.
static Result<Memory> allocateWithRoom(int64_t bytes) {
  constexpr int64_t kMaxRoomyBytes = 64 << 20;
  if (bytes < kMaxRoomyBytes)
    if (Result<Memory> roomy = Memory::allocate(2 * bytes))
      return roomy;
  return Memory::allocate(bytes);
}

MaybeError Workspace::reserve(int64_t bytes) {
  if (bytes == 0)
    return std::nullopt;
  level = workspacesInUse++;
  if (*level < keptWorkspaces.size())
    memory = std::exchange(keptWorkspaces[*level], std::nullopt);
  if (memory && memory->size() >= bytes)
    return std::nullopt;
  memory.reset();
  Result<Memory> larger = allocateWithRoom(bytes);
  if (!larger)
    return larger.getError();
  memory = std::move(*larger);
  return std::nullopt;
}

char *Workspace::take(int64_t bytes) {
  if (!level && reserve(bytes))
    return nullptr;
  char *piece = nullptr;
  if (memory && bytes <= memory->size() - takenBytes)
    piece = data() + takenBytes;
  else if (Result<Memory> more = Memory::allocate(bytes))
    piece = spilled.emplace_back(std::move(*more)).data();
  if (piece)
    takenBytes += bytes;
  return piece;
}

Workspace::~Workspace() {
  // A workspace of more bytes than this is freed instead of kept.
  constexpr int64_t kMaxKeptBytes = 256 << 20;
  if (!level)
    return;
  workspacesInUse = *level;
  if (!spilled.empty() && takenBytes <= kMaxKeptBytes)
    if (Result<Memory> whole = allocateWithRoom(takenBytes))
      memory = std::move(*whole);
  if (memory && memory->size() <= kMaxKeptBytes &&
      *level < keptWorkspaces.size())
    keptWorkspaces[*level] = std::move(memory);
}
