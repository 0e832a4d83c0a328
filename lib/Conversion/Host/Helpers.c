//===- Helpers.c - What compiled code calls around its kernels ----*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file is compiled to bitcode once, for any 64-bit Linux. Each module gets
// private copies of the functions that it calls. The file may define no
// variable.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Runtime/Pool.h"
#include "Runtime/Shares.h"
#include "einc/abi.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Each allocation of a call starts with one of these. They form a ring with
/// the one at `EincCall::reserved`, so that a failure deep in the program leaks
/// nothing.
struct AllocationLink {
  struct AllocationLink *next, *previous;
};

/// Allocations are aligned to this many bytes, as `einc/abi.h` asks of a
/// workspace. The link is padded to the same size.
enum { kHeaderBytes = 64 };

static struct AllocationLink *getRing(EincCall *call) {
  return (struct AllocationLink *)call->reserved;
}

void *eincAllocate(EincCall *call, uint64_t bytes) {
  if (bytes > INT64_MAX)
    return NULL;
  struct AllocationLink *ring = getRing(call);
  struct AllocationLink *link = aligned_alloc(
      kHeaderBytes, (bytes + 2 * kHeaderBytes - 1) & -kHeaderBytes);
  if (!link)
    return NULL;
  link->next = ring->next;
  link->previous = ring;
  ring->next = link->next->previous = link;
  return (char *)link + kHeaderBytes;
}

void eincRelease(char *memory) {
  struct AllocationLink *link = (void *)(memory - kHeaderBytes);
  link->previous->next = link->next;
  link->next->previous = link->previous;
  free(link);
}

void eincBeginCall(EincCall *call) {
  struct AllocationLink *ring = getRing(call);
  ring->next = ring->previous = ring;
  call->message[0] = '\0';
}

/// Releases what the call still holds, and returns whether it has failed.
int eincEndCall(EincCall *call) {
  for (struct AllocationLink *ring = getRing(call); ring->next != ring;)
    eincRelease((char *)ring->next + kHeaderBytes);
  return call->message[0] != '\0';
}

//===----------------------------------------------------------------------===//
// What the caller asks for, and what it provides
//===----------------------------------------------------------------------===//

static EincHostedCall *getHosted(EincCall *call) {
  return call->query == EINC_HOSTED ? (EincHostedCall *)call : NULL;
}

int eincIsRun(EincCall *call) { return !call->query || getHosted(call); }

int eincWantsShapes(EincCall *call) {
  EincHostedCall *hosted = getHosted(call);
  return hosted ? hosted->allocate_results != NULL : call->query != 0;
}

/// Returns whether the call may go on.
int eincProvideResults(EincCall *call, EincBuffer *results) {
  EincHostedCall *hosted = getHosted(call);
  return !hosted || !hosted->allocate_results ||
         hosted->allocate_results(hosted->context, results) == 0;
}

/// Returns the caller's memory for a workspace, or null.
void *eincFindWorkspace(EincCall *call, int64_t bytes, int isExtra) {
  EincHostedCall *hosted = getHosted(call);
  if (hosted && hosted->allocate_workspace && bytes > 0)
    return hosted->allocate_workspace(hosted->context, bytes);
  return !isExtra && bytes <= call->workspace_bytes ? call->workspace : NULL;
}

/// `call` is null outside a library.
int eincShouldStop(EincCall *call) {
  EincHostedCall *hosted = call ? getHosted(call) : NULL;
  return hosted && hosted->should_stop && hosted->should_stop(hosted->context);
}

//===----------------------------------------------------------------------===//
// Buffers that overlap
//===----------------------------------------------------------------------===//

/// What a program declares about an argument or a result.
struct DeclaredTensor {
  int64_t elementBytes, rank;
  /// The argument that a result updates in place, or -1.
  int64_t updates;
};

/// Fails the call if a result shares a byte with another result, or with an
/// argument unless it is just the buffer that it updates. `tensors` lists the
/// arguments and then the results. Each format takes the number of the result,
/// and that of the other tensor.
void eincCheckOverlap(EincCall *call, const EincBuffer *arguments,
                      int64_t numArguments, const EincBuffer *results,
                      int64_t numResults, const struct DeclaredTensor *tensors,
                      const char *resultFormat, const char *argumentFormat,
                      const char *updateFormat) {
  if (!eincIsRun(call))
    return;
  struct {
    uintptr_t first, end;
  } taken[numArguments + numResults];
  for (int64_t index = 0; index < numArguments + numResults; ++index) {
    int64_t result = index - numArguments, rank = tensors[index].rank;
    const EincBuffer *buffer =
        result < 0 ? &arguments[index] : &results[result];
    uintptr_t bytes = tensors[index].elementBytes;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int64_t axis = 0; axis < rank; ++axis)
      bytes *= buffer->shape[axis];
    uintptr_t first = (uintptr_t)buffer->data, end = first + bytes;
    // An empty tensor takes no address, wherever it points.
    if (bytes == 0)
      first = end = 0;
    taken[index].first = first;
    taken[index].end = end;
    for (int64_t other = 0; result >= 0 && other < index; ++other) {
      if (end <= taken[other].first || taken[other].end <= first)
        continue;
      const char *format = argumentFormat;
      if (other >= numArguments) {
        format = resultFormat;
        other -= numArguments;
      } else if (other == tensors[index].updates) {
        int isSame = first == taken[other].first;
        for (int64_t axis = 0; isSame && axis < rank; ++axis)
          isSame = buffer->shape[axis] == arguments[other].shape[axis];
        if (isSame)
          continue;
        format = updateFormat;
      }
      snprintf(call->message, EINC_MESSAGE_BYTES, format, (long long)result,
               (long long)other);
      return;
    }
  }
}

//===----------------------------------------------------------------------===//
// The stack
//===----------------------------------------------------------------------===//

/// Until a call fails, the last word of its message holds the lowest address of
/// the thread's stack.
static void **getStackEnd(EincCall *call) { return (void **)(call + 1) - 1; }

void eincMeasureStack(EincCall *call) {
  // The second element is padding, for architectures where the type is larger.
  pthread_attr_t attributes[2];
  size_t unused;
  *getStackEnd(call) = NULL;
  if (pthread_getattr_np(pthread_self(), attributes) != 0)
    return;
  pthread_attr_getstack(attributes, getStackEnd(call), &unused);
  pthread_attr_destroy(attributes);
}

/// Whether the stack has room for a kernel, or for printing an error.
int eincHasStack(EincCall *call) {
  enum { kReserveBytes = 64 << 10 };
  // The difference is unsigned, so that the check passes on a coroutine's
  // stack, whether that lies above or below the thread's.
  char here;
  return (uintptr_t)&here - (uintptr_t)*getStackEnd(call) > kReserveBytes;
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

/// `call` is null outside a library, here and in `eincLaunch`.
int64_t eincGetThreads(const EincCall *call) {
  return call && call->threads > 0 ? call->threads : eincGetDefaultThreads();
}

/// Runs a launch within the call's limit, whatever it was planned for.
void eincLaunch(const EincCall *call, EincPartWork *work, void *data,
                int64_t parts, int64_t threads) {
  if (call && call->threads > 0 && call->threads < threads)
    threads = call->threads;
  eincRunParts(work, data, parts,
               threads < EINC_MAX_THREADS ? threads : EINC_MAX_THREADS);
}

//===----------------------------------------------------------------------===//
// Stand-ins for the runtime
//===----------------------------------------------------------------------===//

// These serve under `mlir-runner` and other tools, and an object file of ours
// replaces them. They are weak so that their callers assume nothing of them.

/// These are GCC's entry points, which LLVM's and Intel's runtimes offer too.
__attribute__((weak)) EincParallelEntry GOMP_parallel;
__attribute__((weak)) int omp_get_max_threads(void), omp_get_thread_num(void);

struct OpenMPLaunch {
  EincPartWork *work;
  void *data;
  EincShares shares;
};

static void eincJoinTeam(void *data) {
  struct OpenMPLaunch *launch = data;
  eincRunShares(&launch->shares, omp_get_thread_num(), launch->work,
                launch->data);
}

__attribute__((weak)) void eincRunParts(EincPartWork *work, void *data,
                                        int64_t parts, unsigned threads) {
  if (threads <= 1 || parts <= 1 || !GOMP_parallel) {
    for (int64_t part = 0; part < parts; ++part)
      work(data, part, 0);
    return;
  }
  int64_t claims[threads];
  struct OpenMPLaunch launch = {work, data,
                                eincCutShares(parts, threads, claims)};
  GOMP_parallel(eincJoinTeam, &launch, threads, 0);
}

__attribute__((weak)) int eincGetDefaultThreads(void) {
  return omp_get_max_threads ? omp_get_max_threads() : 1;
}

__attribute__((weak)) void eincCountPacked(int64_t bytes) {}
