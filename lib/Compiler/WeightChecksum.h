/*===- WeightChecksum.h - Whether a file of weights is whole ------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* Both the compiler and the loader in a compiled library compute this. That
|* library carries no code of others, and so cannot use the compiler's digest.
|*
\*===----------------------------------------------------------------------===*/

#ifndef EINC_LIB_COMPILER_WEIGHTCHECKSUM_H
#define EINC_LIB_COMPILER_WEIGHTCHECKSUM_H

#include <stdint.h>
#include <string.h>

/* Mixes a word into a sum. Each step can be undone, so a change of either
   argument alone always changes the result. */
static inline uint64_t eincMixWord(uint64_t sum, uint64_t word) {
  /* The factor is 2^64 divided by the golden ratio, which is odd. */
  sum = (sum ^ word) * 0x9E3779B97F4A7C15U;
  return sum << 29 | sum >> 35;
}

/* Takes a multiple of 32 bytes. Four sums keep the CPU's multiplier busy. */
static inline uint64_t eincChecksumWeights(const char *start, int64_t bytes) {
  uint64_t first = 0, second = 0, third = 0, fourth = 0, words[4];
  for (const char *end = start + bytes; start < end; start += sizeof(words)) {
    memcpy(words, start, sizeof(words));
    first = eincMixWord(first, words[0]);
    second = eincMixWord(second, words[1]);
    third = eincMixWord(third, words[2]);
    fourth = eincMixWord(fourth, words[3]);
  }
  return eincMixWord(
      eincMixWord(eincMixWord(eincMixWord(0, first), second), third), fourth);
}

#endif /* EINC_LIB_COMPILER_WEIGHTCHECKSUM_H */
