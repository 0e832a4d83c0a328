//===- DefaultThreads.c - How many threads to use unless told -----*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file, under the same rules as `Launch.c`.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Platform/ControlGroup.h"
#include "Platform/Topology.h"
#include "Runtime/Pool.h"

#include <stdatomic.h>
#include <stdlib.h>

/// A positive number of threads from the environment, or 0. OpenMP's variable
/// may list further numbers, for nested levels.
static long readThreads(const char *name) {
  const char *text = getenv(name);
  char *end = NULL;
  long count = text ? strtol(text, &end, 10) : 0;
  return count > 0 && (*end == '\0' || *end == ',' || *end == ' ') ? count : 0;
}

/// The cores that the process may use, within its quota of CPU time. More
/// threads would use that up early in each period, and stall the whole program.
static long countUsableCores(void) {
  int64_t cores = eincReadTopology().cores, limit = eincReadCoreLimit("");
  return cores < limit ? cores : limit;
}

int eincGetDefaultThreads(void) {
  static atomic_int known;
  if (known)
    return known;
  long count = readThreads("EINC_NUM_THREADS");
  if (!count)
    count = readThreads("OMP_NUM_THREADS");
  if (!count)
    count = countUsableCores();
  return known = count < EINC_MAX_THREADS ? (int)count : EINC_MAX_THREADS;
}
