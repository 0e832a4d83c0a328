/*===- abi.h - How compiled code is called ------------------------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
\*===----------------------------------------------------------------------===*/

#ifndef EINC_ABI_1
#define EINC_ABI_1

#include <stdint.h>

/* A row-major tensor. Its rank and element type are the program's. */
typedef struct EincBuffer {
  void *data;
  int64_t *shape;
} EincBuffer;

enum { EINC_MESSAGE_BYTES = 1024 };

/* The settings and the outcome of one call. Zero is a valid start. */
typedef struct EincCall {
  /* 1: only check the arguments, and set the results' shapes and
     `workspace_bytes`. That computes whatever those shapes depend on. */
  int64_t query;
  /* The most threads to use, or 0 for the default. */
  int64_t threads;
  /* Optional memory for intermediates, aligned to 64 bytes. The call allocates
     its own if this is too small. */
  void *workspace;
  int64_t workspace_bytes;
  void *reserved[2];
  /* The error, if the call returns nonzero. */
  char message[EINC_MESSAGE_BYTES];
} EincCall;

/* Returns 0 on success. Results may not overlap arguments or each other, except
   that one which updates an argument may be that very buffer. */
typedef int EincEntry(const EincBuffer *arguments, const EincBuffer *results,
                      EincCall *call);

#endif /* EINC_ABI_1 */

/* This part has a guard of its own, so that it may follow an older header. */
#ifndef EINC_ABI_2
#define EINC_ABI_2

/* The `query` of an `EincCall` that begins an `EincHostedCall`. */
enum { EINC_HOSTED = 0x45494E43 };

/* Sets the `data` of each result, whose shape has just been written. Returns 0,
   or else the call fails. */
typedef int EincAllocateResults(void *context, EincBuffer *results);

/* A call that asks its caller for memory as it goes, and so needs no query.
   Each function may be null, and runs on the calling thread. */
typedef struct EincHostedCall {
  EincCall call;
  void *context;
  /* Runs once, unless the call fails before it knows the results' shapes. */
  EincAllocateResults *allocate_results;
  /* Gives memory for intermediates, which is aligned to 64 bytes and lasts
     until the call ends, or null to have the call allocate its own. It may be
     asked again after each extent that depends on data. */
  void *(*allocate_workspace)(void *context, int64_t bytes);
  /* Loops that may never end ask this, and fail if it returns nonzero. */
  int (*should_stop)(void *context);
  void *reserved[4];
} EincHostedCall;

#endif /* EINC_ABI_2 */
