/* Calls a library that was compiled ahead of time, and needs no compiler.

     einc compile examples/dynamic_reshape.mlir -o libreshape.so --threads 1
     cc -std=c99 -I. examples/call_library.c -L. -lreshape -Wl,-rpath,. -o
   caller
*/

#include "reshape.h"

#include <stdio.h>
#include <stdlib.h>

static void reshape(int64_t rows, int64_t columns) {
  const double x[6] = {1, 2, 3, 4, 5, 6};
  const int64_t x_shape[1] = {6}, target[2] = {rows, columns};
  int64_t matrix_shape[2], sums_shape[1];
  EincCall call = {0};
  if (reshape_query(x, x_shape, target, matrix_shape, sums_shape, &call)) {
    puts(call.message);
    return;
  }

  double *matrix = malloc(sizeof(double) * matrix_shape[0] * matrix_shape[1]);
  double *sums = malloc(sizeof(double) * sums_shape[0]);
  if (reshape_run(x, x_shape, target, matrix, matrix_shape, sums, sums_shape,
                  &call))
    puts(call.message);
  else
    for (int64_t row = 0; row < sums_shape[0]; ++row)
      printf("row %d sums to %g\n", (int)row, sums[row]);
  free(matrix);
  free(sums);
}

int main(void) {
  reshape(-1, 3);
  reshape(4, 4);
  return 0;
}
