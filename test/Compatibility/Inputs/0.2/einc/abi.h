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
  /* Nonzero: only check the arguments, and set the results' shapes and
     `workspace_bytes`. */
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

/* Returns 0 on success. Results may not overlap arguments or each other. */
typedef int EincEntry(const EincBuffer *arguments, const EincBuffer *results,
                      EincCall *call);

#endif /* EINC_ABI_1 */
