//===- ControlGroup.h - Limits that Linux's cgroups set ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function gives the least limit among the process's own group and its
// parents, in either version of cgroups, or `INT64_MAX` if there is none. It
// finds `/proc` and `/sys` under the folder `root`, which is "" but in tests.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_CONTROLGROUP_H
#define EINC_PLATFORM_CONTROLGROUP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The cores whose time the process may use up, rounded up to a whole number.
int64_t eincReadCoreLimit(const char *root);

/// The bytes of memory that the process may use.
int64_t eincReadMemoryLimit(const char *root);

#ifdef __cplusplus
}
#endif

#endif // EINC_PLATFORM_CONTROLGROUP_H
