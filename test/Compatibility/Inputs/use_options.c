/* Calls the C API of release 0.2 with all of its options. */

#include <einc/einc.h>

#include <stdio.h>
#include <string.h>

static const char *const source =
    "func.func @same(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
    "  return %x : tensor<?xf32>\n"
    "}\n"
    "func.func @main() { return }";

int main(void) {
  float x[] = {1, 2, 3, 4, 5, 6};
  double y[] = {2, 4}, alpha = 2, beta = -6;
  const int64_t shape[] = {2, 3},
                strides[] = {sizeof(float), 2 * sizeof(float)};
  EincArray operand = {x, EINC_F32, 2, shape, strides},
            operands[] = {operand, operand},
            out = {y, EINC_F64, 1, shape, NULL};
  EincEinsumOptions scaled = {
      .alpha = &alpha, .beta = &beta, .threads = 2, .max_elements = 100};
  if (eincSetCompilePolicy("never") ||
      eincEinsum("ij,ij->i", operands, 2, &out, &scaled))
    return 1;
  printf("einsum: %g %g\n", y[0], y[1]);

  EincError *error = eincEinsum("ij,jk->i", operands, 2, &out, NULL);
  printf("invalid: %d\n", error && eincErrorKind(error) == EINC_INVALID);
  eincErrorFree(error);

  EincType sharper = {EINC_F32, 1, shape + 1};
  EincOptions options = {.entry = "same",
                         .threads = 1,
                         .memory_limit = 1 << 20,
                         .arguments = &sharper,
                         .num_arguments = 1};
  EincExecutable *executable = NULL;
  if (eincCompile(source, strlen(source), "same.mlir", &options, &executable))
    return 1;
  size_t count = 0;
  const EincType *result = eincGetResults(executable, &count);
  printf("result: f32 %d, extent %d\n",
         count == 1 && result->element == EINC_F32, (int)result->shape[0]);
  eincExecutableFree(executable);
  return 0;
}
