/* Measures what a launch on two threads costs beyond its parts, which is one
 * level of the pool's wake-up tree. Both threads are awake, as they are between
 * the kernels of one call. After a build, run it on two idle cores:
 *
 *   cc -O2 -Iinclude benchmarks/launch_cost.c build/lib/libEincRuntime.a \
 *      build/lib/libEincPlatform.a -lm -o launch_cost && ./launch_cost
 */

#include "Runtime/Pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kLaunches = 20000, kPartNanoseconds = 2000 };

static int64_t getNanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin(void *data, int64_t part, unsigned member) {
  for (int64_t end = getNanoseconds() + kPartNanoseconds;
       getNanoseconds() < end;)
    continue;
}

static int compare(const void *lhs, const void *rhs) {
  return *(const int *)lhs - *(const int *)rhs;
}

/* The median nanoseconds of a launch with one part for each thread. */
static int timeLaunches(unsigned threads) {
  static int times[kLaunches];
  for (int launch = 0; launch < kLaunches; ++launch) {
    int64_t start = getNanoseconds();
    eincRunParts(spin, NULL, threads, threads);
    times[launch] = (int)(getNanoseconds() - start);
  }
  qsort(times, kLaunches, sizeof *times, compare);
  return times[kLaunches / 2];
}

int main(void) {
  int alone = timeLaunches(1);
  printf("a launch costs %d ns\n", timeLaunches(2) - alone);
  return 0;
}
