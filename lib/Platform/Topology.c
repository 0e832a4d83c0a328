//===- Topology.c - The cores and caches at hand ------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file, under the same rules as the pool.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Platform/Topology.h"
#include "Platform/Thread.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/// Opens `root/sys/devices/system/KIND/KINDnumber/name`.
static FILE *openDeviceFile(const char *root, const char *kind, int number,
                            const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/sys/devices/system/%s/%s%d/%s", root, kind,
           kind, number, name);
  return fopen(path, "re");
}

/// Removes from a set the members of a list such as `0-3,64-67`, closes the
/// list's file, and returns how many members went.
static int removeListed(FILE *file, cpu_set_t *threads) {
  int removed = 0;
  for (int first, last; fscanf(file, "%d", &first) == 1; fgetc(file)) {
    if (fscanf(file, "-%d", &last) != 1)
      last = first;
    for (; first <= last && first < CPU_SETSIZE; ++first) {
      removed += CPU_ISSET(first, threads) != 0;
      CPU_CLR(first, threads);
    }
  }
  fclose(file);
  return removed;
}

/// Counts the groups that some hardware threads fall into. The named file of
/// each thread lists its group. Returns `unknown` if one is missing.
static int countGroups(const char *root, cpu_set_t threads, const char *name,
                       int unknown) {
  int count = 0;
  for (int thread = 0; thread < CPU_SETSIZE; ++thread) {
    if (!CPU_ISSET(thread, &threads))
      continue;
    FILE *file = openDeviceFile(root, "cpu", thread, name);
    if (!file)
      return unknown;
    removeListed(file, &threads);
    ++count;
  }
  return count;
}

static int countNodes(const char *root, cpu_set_t threads) {
  int count = 0;
  FILE *file;
  for (int node = 0; (file = openDeviceFile(root, "node", node, "cpulist"));
       ++node)
    count += removeListed(file, &threads) > 0;
  return count ? count : 1;
}

/// Reads a size such as `32768K` from the named file of a hardware thread.
static int64_t readCacheBytes(const char *root, int thread, const char *name) {
  long kibibytes = 0;
  FILE *file = openDeviceFile(root, "cpu", thread, name);
  if (!file)
    return 0;
  int found = fscanf(file, "%ldK", &kibibytes);
  fclose(file);
  return found == 1 ? kibibytes << 10 : 0;
}

struct EincTopology eincReadTopologyUnder(const char *root,
                                          const cpu_set_t *threads) {
  int count = CPU_COUNT(threads), first = 0;
  while (!CPU_ISSET(first, threads))
    ++first;
  // Linux numbers a core's caches L1 for data, L1 for code, L2 and L3.
  return (struct EincTopology){
      count,
      countGroups(root, *threads, "topology/thread_siblings_list", count),
      countGroups(root, *threads, "cache/index3/shared_cpu_list", 1),
      countNodes(root, *threads),
      readCacheBytes(root, first, "cache/index0/size"),
      readCacheBytes(root, first, "cache/index2/size"),
      readCacheBytes(root, first, "cache/index3/size")};
}

struct EincTopology eincReadTopology(void) {
  cpu_set_t threads;
  if (!eincGetProcessCores(&threads)) {
    int count = (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (struct EincTopology){count, count, 1, 1, 0, 0, 0};
  }
  struct EincTopology topology = eincReadTopologyUnder("", &threads);
  // A sandbox may hide the files. On x86, the C library asks the CPU instead.
  if (!topology.level2Bytes) {
    topology.level1Bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    topology.level2Bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  }
  return topology;
}
