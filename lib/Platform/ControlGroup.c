//===- ControlGroup.c - Limits that Linux's cgroups set -----------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file, under the same rules as `Pool/Launch.c`.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Platform/ControlGroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A search for the least limit in one hierarchy of groups.
struct LimitSearch {
  const char *root;
  /// The controller that names the hierarchy in version 1, or "" in version 2.
  const char *controller;
  /// Gives the limit of the group in a folder, or a number below 1 for none.
  int64_t (*readLimit)(const char *folder);
  int64_t least;
};

static FILE *openInFolder(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX
             ? fopen(path, "re")
             : NULL;
}

/// The number that `format` finds at the start of a file, or 0.
__attribute__((format(scanf, 3, 0))) static long
readNumber(const char *folder, const char *name, const char *format) {
  long number = 0;
  FILE *file = openInFolder(folder, name);
  if (!file)
    return 0;
  int found = fscanf(file, format, &number);
  fclose(file);
  return found == 1 ? number : 0;
}

/// Whether a list with commas has an item. An empty list has the item "".
static bool hasItem(char *list, const char *wanted) {
  while (list)
    if (strcmp(strsep(&list, ","), wanted) == 0)
      return true;
  return false;
}

/// Finds the path of the process's group, from lines `ID:CONTROLLERS:PATH`.
static void findOwnGroup(const struct LimitSearch *search, char *group) {
  FILE *file = openInFolder(search->root, "proc/self/cgroup");
  if (!file)
    return;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
    char *rest = line;
    strsep(&rest, ":");
    if (hasItem(strsep(&rest, ":"), search->controller) && rest)
      snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
  }
  free(line);
  fclose(file);
}

/// Visits a group and its parents, as far as a mount shows them. `top` is the
/// path of the group that lies at the mount point.
static void searchMount(struct LimitSearch *search, const char *group,
                        const char *mountPoint, const char *top) {
  size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
  if (strncmp(group, top, hidden) != 0 ||
      (group[hidden] != '/' && group[hidden] != '\0'))
    return;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s%s", search->root, mountPoint,
               group + hidden) >= PATH_MAX)
    return;
  char *below = folder + strlen(search->root) + strlen(mountPoint);
  for (char *end = strchr(below, '\0'); end; end = strrchr(below, '/')) {
    *end = '\0';
    int64_t limit = search->readLimit(folder);
    if (limit > 0 && limit < search->least)
      search->least = limit;
  }
}

/// Visits each mount of the hierarchy, from lines
/// `ID PARENT DEVICE TOP MOUNT_POINT ... - TYPE SOURCE OPTIONS`.
static void searchMounts(struct LimitSearch *search, const char *group) {
  FILE *file = openInFolder(search->root, "proc/self/mountinfo");
  if (!file)
    return;
  bool isVersion1 = *search->controller;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
    char *rest = line,
         *type = strstr(line, isVersion1 ? " - cgroup " : " - cgroup2 ");
    if (!type)
      continue;
    type[strcspn(type, "\n")] = '\0';
    if (isVersion1 && !hasItem(strrchr(type, ' ') + 1, search->controller))
      continue;
    for (int field = 0; field < 3; ++field)
      strsep(&rest, " ");
    const char *top = strsep(&rest, " "), *mountPoint = strsep(&rest, " ");
    if (mountPoint)
      searchMount(search, group, mountPoint, top);
  }
  free(line);
  fclose(file);
}

static int64_t findLeastLimit(const char *root, const char *controller,
                              int64_t (*readLimit)(const char *folder)) {
  struct LimitSearch search = {root, "", readLimit, INT64_MAX};
  for (int version = 1; version <= 2; ++version) {
    search.controller = version == 1 ? controller : "";
    char group[PATH_MAX] = "", usualMountPoint[NAME_MAX];
    findOwnGroup(&search, group);
    searchMounts(&search, group);
    // A sandbox may hide the table of mounts, or show its host's.
    snprintf(usualMountPoint, sizeof usualMountPoint, "/sys/fs/cgroup/%s",
             search.controller);
    searchMount(&search, group, usualMountPoint, "/");
  }
  return search.least;
}

static int64_t readGroupCores(const char *folder) {
  long quota = readNumber(folder, "cpu.max", "%ld"),
       period = readNumber(folder, "cpu.max", "%*s %ld");
  if (!period) {
    quota = readNumber(folder, "cpu.cfs_quota_us", "%ld");
    period = readNumber(folder, "cpu.cfs_period_us", "%ld");
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

static int64_t readGroupBytes(const char *folder) {
  long bytes = readNumber(folder, "memory.max", "%ld");
  return bytes ? bytes : readNumber(folder, "memory.limit_in_bytes", "%ld");
}

int64_t eincReadCoreLimit(const char *root) {
  return findLeastLimit(root, "cpu", readGroupCores);
}

int64_t eincReadMemoryLimit(const char *root) {
  return findLeastLimit(root, "memory", readGroupBytes);
}
