//===- Topology.h - The cores and caches at hand ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_TOPOLOGY_H
#define EINC_PLATFORM_TOPOLOGY_H

#include <sched.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// How the hardware threads that a process may use are grouped. Each count is
/// at least 1, and a size is 0 if the system does not tell it.
struct EincTopology {
  int hardwareThreads, cores, level3Caches, nodes;
  int64_t level1Bytes, level2Bytes, level3Bytes;
};

/// Describes the hardware threads that this process may use.
struct EincTopology eincReadTopology(void);

/// The same for some hardware threads, from the files under `root/sys`.
struct EincTopology eincReadTopologyUnder(const char *root,
                                          const cpu_set_t *threads);

#ifdef __cplusplus
}
#endif

#endif // EINC_PLATFORM_TOPOLOGY_H
