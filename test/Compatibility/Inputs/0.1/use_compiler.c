/* Compiles and runs a program through the C API. */

#include <einc/einc.h>

#include <stdio.h>
#include <string.h>

static const char *const source =
    "func.func @main(%x: tensor<?x?xf32>) -> tensor<?xf32> {\n"
    "  %y = ein.einsum \"ij,ij->i\" %x, %x\n"
    "      : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?xf32>\n"
    "  return %y : tensor<?xf32>\n"
    "}";

int main(void) {
  float x[] = {1, 2, 3, 4, 5, 6}, y[2];
  int64_t x_shape[] = {2, 3}, y_shape[1];
  EincBuffer argument = {x, x_shape}, result = {y, y_shape};

  EincExecutable *executable = NULL;
  EincError *error =
      eincCompile(source, strlen(source), "norms.mlir", NULL, &executable);
  if (!error)
    error = eincQuery(executable, &argument, &result);
  if (!error)
    error = eincRun(executable, &argument, &result);
  eincExecutableFree(executable);
  if (error) {
    fprintf(stderr, "%s\n", eincErrorMessage(error));
    eincErrorFree(error);
    return 1;
  }
  printf("%d norms: %g %g\n", (int)y_shape[0], y[0], y[1]);
  return 0;
}
