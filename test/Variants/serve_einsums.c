/* Runs the einsum of each line of its input, into the line's last array. */

#include "mapped_arrays.h"

int main(int argc, char **argv) {
  char *memory = mapFile(argv[1]), equation[256];
  double alpha[2] = {0}, beta[2] = {0};
  while (scanf("%255s %lf %lf", equation, alpha, beta) == 3) {
    EincArray arrays[kMaxArrays];
    size_t operands = readArrays(memory, arrays) - 1;
    EincEinsumOptions options = {.alpha = alpha, .beta = beta};
    EincError *error =
        eincEinsum(equation, arrays, operands, arrays + operands, &options);
    puts(error ? eincErrorMessage(error) : "done");
    fflush(stdout);
  }
  return 0;
}
