/* Threads run einsums and compile programs, and the process exits while they
 * do. */

#include "einc/einc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kThreads = 8, kRounds = 60, kMaxSize = 208 };
static atomic_int rounds[kThreads];
static float ones[kMaxSize * kMaxSize];

static void expect(EincError *error, const float *result, float wanted) {
  if (!error && *result == wanted)
    return;
  fprintf(stderr, "%s\n",
          error ? eincErrorMessage(error) : "a result is wrong");
  _exit(1);
}

static void multiply(int64_t size, size_t operands, float *result) {
  int64_t shape[] = {size, size};
  EincArray x = {ones, EINC_F32, 2, shape, NULL}, all[] = {x, x, x}, out = x;
  out.data = result;
  expect(eincEinsum(operands == 2 ? "ij,kj" : "ij,jk,kl", all, operands, &out,
                    NULL),
         result + size * size - 1, operands == 2 ? size : size * size);
}

static void compileAndRun(int64_t size, float *result) {
  char source[256];
  snprintf(
      source, sizeof source,
      "!T = tensor<%dx%dxf32> func.func @main(%%x: !T) -> !T {"
      "%%y = ein.einsum \"ij,jk\" %%x, %%x : (!T, !T) -> !T return %%y : !T }",
      (int)size, (int)size);
  EincExecutable *executable;
  int64_t shape[] = {size, size};
  EincBuffer argument = {ones, shape}, out = {result, shape};
  EincError *error =
      eincCompile(source, strlen(source), "square", NULL, &executable);
  expect(error ? error : eincRun(executable, &argument, &out), result, size);
  eincExecutableFree(executable);
}

static void *work(void *counter) {
  float *result = malloc(sizeof ones);
  for (unsigned seed = (atomic_int *)counter - rounds;;
       ++*(atomic_int *)counter) {
    int64_t size = kMaxSize - 48 * (rand_r(&seed) % 5);
    if (rand_r(&seed) % 25 == 0)
      compileAndRun(size, result);
    else
      multiply(size, 2 + rand_r(&seed) % 2, result);
  }
}

/* This runs after the main thread's own variables have been destroyed. */
static void multiplyOnce(void) {
  static float result[kMaxSize * kMaxSize];
  multiply(kMaxSize, 3, result);
}

int main(void) {
  for (int index = 0; index < kMaxSize * kMaxSize; ++index)
    ones[index] = 1;
  atexit(multiplyOnce);
  multiplyOnce();
  for (int index = 0; index < kThreads; ++index) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, rounds + index);
    pthread_detach(thread);
  }
  for (int index = 0; index < kThreads; ++index)
    while (rounds[index] < kRounds)
      usleep(1000);
  return 0;
}
