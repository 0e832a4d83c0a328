//===- Thread.c - Threads of ours in the host's process -----------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file, under the same rules as `Pool/Launch.c`.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Platform/Thread.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

bool eincGetProcessCores(cpu_set_t *cores) {
  if (sched_getaffinity(getpid(), sizeof *cores, cores) != 0)
    return false;
  DIR *threads = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") ||
                         getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY")
                     ? opendir("/proc/self/task")
                     : NULL;
  if (!threads)
    return true;
  cpu_set_t own;
  for (struct dirent *entry; (entry = readdir(threads));)
    if (atoi(entry->d_name) > 0 &&
        sched_getaffinity(atoi(entry->d_name), sizeof own, &own) == 0)
      CPU_OR(cores, cores, &own);
  closedir(threads);
  return true;
}

void eincUnpinThread(void) {
  cpu_set_t cores;
  if (eincGetProcessCores(&cores))
    sched_setaffinity(0, sizeof cores, &cores);
}

static int addThreadLocalBytes(struct dl_phdr_info *binary, size_t unused,
                               void *total) {
  for (int index = 0; index < binary->dlpi_phnum; ++index) {
    const ElfW(Phdr) *segment = &binary->dlpi_phdr[index];
    if (segment->p_type == PT_TLS)
      *(size_t *)total += segment->p_memsz + segment->p_align;
  }
  return 0;
}

/// The bytes that glibc takes out of each new stack, for the thread-local data
/// of the whole program. They are fixed when the program starts.
static size_t getReservedStackBytes(const pthread_attr_t *attributes) {
  static atomic_size_t known;
  size_t bytes = known;
  if (bytes)
    return bytes;
  // Only glibc knows the room that it keeps for later libraries, which users
  // may raise. A static program cannot ask it, but loads none either.
  size_t (*getLeastStack)(const pthread_attr_t *) =
      dlsym(RTLD_DEFAULT, "__pthread_get_minstack");
  if (getLeastStack)
    bytes = getLeastStack(attributes);
  else
    dl_iterate_phdr(addThreadLocalBytes, &bytes);
  return known = bytes;
}

bool eincStartThread(pthread_t *thread, void *(*run)(void *), void *data,
                     size_t stackBytes) {
  // This bitcode also runs on architectures with a larger `pthread_attr_t`, so
  // the second element is padding.
  pthread_attr_t attributes[2];
  pthread_attr_init(attributes);
  pthread_attr_setstacksize(attributes,
                            stackBytes + getReservedStackBytes(attributes));
  sigset_t all, own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  bool hasStarted = pthread_create(thread, attributes, run, data) == 0;
  pthread_sigmask(SIG_SETMASK, &own, NULL);
  pthread_attr_destroy(attributes);
  return hasStarted;
}
