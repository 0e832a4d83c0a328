/*===- WeightLoader.c - Maps the weights that lie beside a library --------===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
\*===----------------------------------------------------------------------===*/

/* The compiler links this file's bitcode into a library, defines what it
   declares, and gives the entry point's name to `eincCallWithWeights`. */

#define _GNU_SOURCE
#include "einc/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char eincWeightFileName[], eincWeightHeader[];
extern const int64_t eincWeightFileBytes;
extern const char *eincWeights;
EincEntry eincCallWithoutCheck;

/* Returns what is wrong with the file, or null once it is mapped. */
static const char *mapWeights(int file) {
  int64_t bytes = lseek(file, 0, SEEK_END);
  if (bytes != eincWeightFileBytes)
    return bytes < eincWeightFileBytes
               ? "it is cut short, or belongs to another library"
               : "it belongs to another library";
  char *mapped = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED)
    return strerror(errno);
  int isOurs = strncmp(mapped, eincWeightHeader, strlen(eincWeightHeader)) == 0;
  const char *none = NULL;
  /* Another thread may have been faster. */
  if (!isOurs ||
      !__atomic_compare_exchange_n(&eincWeights, &none, mapped, 0,
                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    munmap(mapped, bytes);
  return isOurs ? NULL : "it belongs to another library";
}

int eincCallWithWeights(const EincBuffer *arguments, const EincBuffer *results,
                        EincCall *call) {
  if (!__atomic_load_n(&eincWeights, __ATOMIC_ACQUIRE)) {
    Dl_info library = {0};
    const char *own = dladdr(eincWeightFileName, &library) ? library.dli_fname
                                                           : "",
               *slash = strrchr(own, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s%s", slash ? (int)(slash + 1 - own) : 0,
             own, eincWeightFileName);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *fault = file < 0 ? strerror(errno) : mapWeights(file);
    if (file >= 0)
      close(file);
    if (fault) {
      snprintf(call->message, EINC_MESSAGE_BYTES,
               "%s: error: cannot use the weights: %s", path, fault);
      return 1;
    }
  }
  return eincCallWithoutCheck(arguments, results, call);
}
