//===- Shares.h - Which member of a team runs which part --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The pool, borrowed threads, OpenMP and the prediction of scaling all claim
// parts by this rule. It is both C and C++, so it uses the compiler's atomics.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_SHARES_H
#define EINC_RUNTIME_SHARES_H

#include <stdint.h>

/// The parts of a launch, cut into one contiguous share for each member.
typedef struct EincShares {
  /// How often each share has been asked for a part.
  int64_t *claims;
  /// Each share has `size` parts, and the first `longer` shares have one more.
  int64_t size;
  unsigned longer, members;
} EincShares;

/// `claims` needs room for one number for each member.
static inline EincShares eincCutShares(int64_t parts, unsigned members,
                                       int64_t *claims) {
  for (unsigned member = 0; member < members; ++member)
    claims[member] = 0;
  EincShares shares = {claims, parts / members, (unsigned)(parts % members),
                       members};
  return shares;
}

/// The first part of a share, which is also the end of the share before it.
static inline int64_t eincGetShareStart(const EincShares *shares,
                                        unsigned share) {
  return share * shares->size +
         (share < shares->longer ? share : shares->longer);
}

/// Returns a part that nobody has claimed, or -1 if none is left. A member
/// empties its own share first, and then those that follow it. `emptied` counts
/// the shares that this member has found empty, and starts at 0.
static inline int64_t eincClaimPart(const EincShares *shares, unsigned member,
                                    unsigned *emptied) {
  for (; *emptied < shares->members; ++*emptied) {
    unsigned share = member + *emptied;
    if (share >= shares->members)
      share -= shares->members;
    int64_t size = shares->size + (share < shares->longer);
    int64_t *claims = &shares->claims[share];
    // A thief looks before it writes, so that a search through empty shares
    // takes no cache line from another core.
    if (share != member && __atomic_load_n(claims, __ATOMIC_RELAXED) >= size)
      continue;
    int64_t claim = __atomic_fetch_add(claims, 1, __ATOMIC_RELAXED);
    if (claim < size) {
      *emptied += claim + 1 == size;
      return eincGetShareStart(shares, share) + claim;
    }
  }
  return -1;
}

/// Claims parts as one member, and runs them, until none is left.
static inline void eincRunShares(const EincShares *shares, unsigned member,
                                 void (*work)(void *, int64_t, unsigned),
                                 void *data) {
  unsigned emptied = 0;
  for (int64_t part; (part = eincClaimPart(shares, member, &emptied)) >= 0;)
    work(data, part, member);
}

#endif // EINC_RUNTIME_SHARES_H
