/*===- WeightLoader.c - Loads the weights that lie beside a library -------===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
\*===----------------------------------------------------------------------===*/

/* The compiler links this file's bitcode into a library, defines what it
   declares, and gives the entry point's name to `eincCallWithWeights`.

   The weights are copied into memory. A mapping of their file would change, or
   raise SIGBUS, when someone overwrites that file in place. */

#define _GNU_SOURCE
#include "WeightChecksum.h"
#include "einc/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char eincWeightFileName[], eincWeightHeader[];
extern const int64_t eincWeightFileBytes;
extern const uint64_t eincWeightChecksum;
extern const char *eincWeights;
EincEntry eincCallWithoutCheck;

/* The paths at which the weights may lie: beside the binary that holds this
   code, as that was named and with its links resolved. */
static char namedPath[PATH_MAX], resolvedPath[PATH_MAX];

/* Each call holds this for reading, so that the weights are not freed. */
static pthread_rwlock_t calls = PTHREAD_RWLOCK_INITIALIZER;

static const char kCutShort[] =
    "it is cut short, or belongs to another library";
static const char kForeign[] = "it belongs to another library";

/* Returns what is wrong with the file, or null once `copy` holds it. */
static const char *readWeights(int file, char *copy) {
  /* The header is read first, so that another library's file costs little. */
  int64_t headerBytes = (int64_t)strlen(eincWeightHeader);
  for (int64_t done = 0; done < eincWeightFileBytes;) {
    int64_t end = done < headerBytes ? headerBytes : eincWeightFileBytes;
    ssize_t count = pread(file, copy + done, end - done, done);
    if (count < 0 && errno == EINTR)
      continue;
    if (count <= 0)
      return count < 0 ? strerror(errno) : kCutShort;
    done += count;
    if (done == headerBytes && memcmp(copy, eincWeightHeader, headerBytes) != 0)
      return kForeign;
  }
  return eincChecksumWeights(copy, eincWeightFileBytes) == eincWeightChecksum
             ? NULL
             : "it is damaged, or is being written";
}

/* Returns what is wrong with the file, or null once `eincWeights` is set. */
static const char *loadWeights(int file) {
  int64_t bytes = lseek(file, 0, SEEK_END);
  if (bytes != eincWeightFileBytes)
    return bytes < eincWeightFileBytes ? kCutShort : kForeign;
  char *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    return strerror(errno);
  madvise(copy, bytes, MADV_HUGEPAGE);
  const char *fault = readWeights(file, copy), *none = NULL;
  /* Another thread may have been faster. */
  if (fault || !__atomic_compare_exchange_n(&eincWeights, &none, copy, 0,
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    munmap(copy, bytes);
  return fault;
}

static const char *loadWeightsAt(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return strerror(errno);
  const char *fault = loadWeights(file);
  close(file);
  return fault;
}

/* Returns what is wrong at the named path, or null once either is loaded. */
static const char *loadEitherPath(void) {
  const char *fault = loadWeightsAt(namedPath);
  return fault && loadWeightsAt(resolvedPath) ? fault : NULL;
}

/* Writes the absolute path of the weights that lie beside a binary. */
static void placeBeside(const char *binary, char *path) {
  char folder[PATH_MAX];
  int isRelative = *binary != '/' && getcwd(folder, sizeof(folder));
  const char *slash = strrchr(binary, '/');
  snprintf(path, PATH_MAX, "%s%s%.*s%s", isRelative ? folder : "",
           isRelative ? "/" : "", slash ? (int)(slash + 1 - binary) : 0, binary,
           eincWeightFileName);
}

/* Runs when the binary is loaded, before the host can change its folder or give
   up its rights, and before a program's own constructors. A fault is left for
   the calls to report. */
__attribute__((constructor(101))) static void findWeights(void) {
  Dl_info symbol;
  struct link_map *library = NULL;
  int isLibrary = dladdr1(eincWeightFileName, &symbol, (void **)&library,
                          RTLD_DL_LINKMAP) &&
                  *library->l_name;
  placeBeside(isLibrary ? library->l_name : (const char *)getauxval(AT_EXECFN),
              namedPath);
  char resolved[PATH_MAX];
  if (realpath(isLibrary ? library->l_name : "/proc/self/exe", resolved))
    placeBeside(resolved, resolvedPath);
  loadEitherPath();
}

/* If the process exits during a call on another thread, that call keeps the
   weights. A call after this loads them again. */
__attribute__((destructor)) static void freeWeights(void) {
  if (pthread_rwlock_trywrlock(&calls) != 0)
    return;
  if (eincWeights)
    munmap((void *)eincWeights, eincWeightFileBytes);
  eincWeights = NULL;
  pthread_rwlock_unlock(&calls);
}

int eincCallWithWeights(const EincBuffer *arguments, const EincBuffer *results,
                        EincCall *call) {
  pthread_rwlock_rdlock(&calls);
  const char *fault =
      __atomic_load_n(&eincWeights, __ATOMIC_ACQUIRE) ? NULL : loadEitherPath();
  if (fault)
    snprintf(call->message, EINC_MESSAGE_BYTES,
             "%s: error: cannot use the weights: %s", namedPath, fault);
  int status = fault ? 1 : eincCallWithoutCheck(arguments, results, call);
  pthread_rwlock_unlock(&calls);
  return status;
}
