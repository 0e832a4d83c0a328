/* Calls a compiled product of two vectors in one floating-point mode after
 * another, `CALLS` times in each. Prints how many elements differ from this
 * thread's own. */

#include "product.h"

#include <fenv.h>
#include <stdio.h>

enum { kElements = 1 << 20 };
static float x[kElements], y[kElements];

static void flushSubnormals(void) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 1 << 15);
#else
  __asm__ volatile("msr fpcr, %0" : : "r"(1L << 24));
#endif
}

static int countWrong(void) {
  int wrong = 0;
  for (int count = 0; count < CALLS; ++count) {
    EincCall call = {0};
    wrong += product_run(x, y, &call);
    for (int index = 0; index < kElements; index += 63) {
      union {
        float value;
        int bits;
      } own = {x[index] * x[index]}, found = {y[index]};
      wrong += own.bits != found.bits;
    }
  }
  return wrong;
}

int main(void) {
  for (int index = 0; index < kElements; ++index)
    x[index] = (index % 2 ? 1e-20f : 1) * (1 + index / 3e6f);
  fesetround(FE_UPWARD);
  int wrong = countWrong();
  fesetround(FE_TONEAREST);
  wrong += countWrong();
  flushSubnormals();
  printf("%d\n", wrong + countWrong());
  return 0;
}
