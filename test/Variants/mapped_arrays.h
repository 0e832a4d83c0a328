/* Reads the descriptions of arrays that lie in a mapped file. test_aarch64.py
 * writes them. */

#include "einc/einc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kMaxArrays = 64, kMaxRank = 64 };

static char *mapFile(const char *path) {
  int file = open(path, O_RDWR);
  return mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE,
              MAP_SHARED, file, 0);
}

static int64_t readNumber(void) {
  long long number;
  if (scanf("%lld", &number) != 1)
    exit(2);
  return number;
}

/* The input has a count, and then for each array its offset, its element type,
   its rank, and the extent and the stride of each axis. */
static size_t readArrays(char *memory, EincArray *arrays) {
  static int64_t shapes[kMaxArrays][kMaxRank], strides[kMaxArrays][kMaxRank];
  size_t count = readNumber();
  for (size_t index = 0; index < count; ++index) {
    arrays[index] =
        (EincArray){.shape = shapes[index], .strides = strides[index]};
    arrays[index].data = memory + readNumber();
    arrays[index].element = readNumber();
    arrays[index].rank = readNumber();
    for (size_t axis = 0; axis < arrays[index].rank; ++axis) {
      shapes[index][axis] = readNumber();
      strides[index][axis] = readNumber();
    }
  }
  return count;
}
