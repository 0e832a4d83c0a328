//===- Borrow.c - Running launches on another library's threads ---*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Runtime/Pool.h"
#include "Runtime/Shares.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

static _Thread_local struct {
  EincParallelEntry *entry;
  unsigned count;
} lender;

struct Loan {
  EincPartWork *work;
  void *data;
  EincShares shares;
  /// How many threads have come, and whether each member's number is taken.
  atomic_uint arrivals;
  atomic_bool *isTaken;
  femode_t floatMode;
};

/// Gives this thread the number that it had last time, if that is free, so that
/// it finds its data in its caches.
static unsigned chooseMember(struct Loan *loan) {
  static _Thread_local unsigned last;
  unsigned member = last % loan->shares.members;
  while (atomic_exchange(&loan->isTaken[member], true))
    member = (member + 1) % loan->shares.members;
  return last = member;
}

/// A nested launch stays on its thread. The lender's other threads have no way
/// to join it, and ours would take their cores.
static void runNested(EincPartWork *work, void *data, int64_t parts,
                      unsigned threads) {
  eincRunParts(work, data, parts, 1);
}

/// OpenMP would end and start threads for a team of another size. So the whole
/// team starts, and only some of it works.
static void joinLoan(void *data) {
  struct Loan *loan = data;
  if (loan->arrivals++ >= loan->shares.members)
    return;
  // The thread goes back to its owner with the mode and the flags that it had.
  fenv_t own;
  fegetenv(&own);
  fesetmode(&loan->floatMode);
  EincPartRunner *runner = eincDivertLaunches(runNested);
  eincRunShares(&loan->shares, chooseMember(loan), loan->work, loan->data);
  eincDivertLaunches(runner);
  fesetenv(&own);
}

static void runOnLoan(EincPartWork *work, void *data, int64_t parts,
                      unsigned threads) {
  int64_t claims[threads];
  atomic_bool isTaken[threads];
  for (unsigned member = 0; member < threads; ++member)
    atomic_init(&isTaken[member], false);
  struct Loan loan = {.work = work,
                      .data = data,
                      .shares = eincCutShares(parts, threads, claims),
                      .isTaken = isTaken};
  fegetmode(&loan.floatMode);
  lender.entry(joinLoan, &loan, lender.count, 0);
}

void eincBorrowThreads(EincParallelEntry *entry, unsigned count) {
  lender.entry = entry;
  lender.count = count;
  eincDivertLaunches(entry ? runOnLoan : NULL);
}

bool eincMayNestLaunches(void) { return !lender.entry; }
