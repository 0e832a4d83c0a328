//===- Launch.c - Running a launch's parts on a team --------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The caller hires a team of free workers, and is its member 0. The members
// form a tree, in which each heads a range of them: it cuts the rest of its
// range into a few smaller ones, and offers the launch to the head of each. A
// member that finds no part left withdraws the offers that still wait. So
// nobody waits for a worker that has not started, and no member deals with more
// than a few others.
//
// This file is also compiled to bitcode once, and linked into libraries for any
// 64-bit Linux. So it uses no instruction or system call of one CPU. The files
// that libraries carry are compiled as one, and all their variables are static.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Runtime/Shares.h"
#include "Workers.h"

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

/// A member's place in the tree.
struct TeamNode {
  /// The member heads those from itself up to `end`, and reports to `parent`.
  uint16_t end, parent;
  /// This counts the member until it is done, and each range that it has made
  /// an offer to until all of that range is done.
  atomic_int pending;
};

/// All that a leaf of the tree reads lies in the first cache line.
struct Launch {
  _Alignas(EINC_SHARING_BYTES) EincOffer offer;
  EincPartWork *work;
  void *data;
  EincShares shares;
  struct TeamNode *nodes;
  /// How the caller rounds, and whether it flushes subnormals. The padding is
  /// the size of `femode_t` on x86-64, which is larger than on AArch64.
  union {
    femode_t mode;
    uint64_t padding;
  } floatMode;
  /// The worker of each member but the first.
  uint16_t *team;
  /// The floating-point exceptions that workers have raised.
  atomic_int floatErrors;
};

/// The threads that are in a launch of their own, which is not nested.
static atomic_uint numCallers;
/// The most threads that any launch has asked for.
static atomic_uint largestRequest;
/// Workers start only if a child of `fork` is sure to forget them.
static bool handlesFork;

static _Thread_local struct ThreadState {
  EincPartRunner *runner;
  /// Whether the thread runs a part, so that its launches are nested.
  bool isMember;
  /// The set of workers that the thread's last launch had.
  uint64_t lastTeam[EINC_WORKER_WORDS];
} threadState;

#ifdef EINC_PASSES_FLOAT_ERRORS
/// Clears this thread's floating-point exceptions, and returns them.
static int takeFloatErrors(void) {
  int raised = fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
  if (raised)
    feclearexcept(raised);
  return raised;
}

static void raiseFloatErrors(int raised) { feraiseexcept(raised); }
#else
// A compiled library does without these, so that it links without libm.
static int takeFloatErrors(void) { return 0; }
static void raiseFloatErrors(int raised) {}
#endif

/// Makes `parent` offer the launch to the members from `first` up to `end`.
static void offerToRange(struct Launch *launch, unsigned parent, unsigned first,
                         unsigned end) {
  for (unsigned ranges = EINC_WAKE_FANOUT; first < end; --ranges) {
    struct TeamNode *node = &launch->nodes[first];
    unsigned next = first + (end - first + ranges - 1) / ranges;
    node->end = next;
    node->parent = parent;
    atomic_init(&node->pending, 1);
    ++launch->nodes[parent].pending;
    eincPostOffer(launch->team[first], &launch->offer, first);
    first = next;
  }
}

/// Takes `done` from what a member has pending. The last of a range to be done
/// reports to its parent, and once the caller has all, the launch is gone.
static void reportDone(struct Launch *launch, unsigned member, int done) {
  struct TeamNode *nodes = launch->nodes;
  for (; atomic_fetch_sub(&nodes[member].pending, done) == done && member != 0;
       done = 1)
    member = nodes[member].parent;
}

/// Ends a member's work, and withdraws its offers that still wait.
static void leaveLaunch(struct Launch *launch, unsigned member, unsigned end) {
  struct TeamNode *nodes = launch->nodes;
  int done = 1;
  for (unsigned child = member + 1; child < end && nodes[member].pending > done;
       child = nodes[child].end)
    done += eincWithdrawOffer(launch->team[child], &launch->offer);
  reportDone(launch, member, done);
}

static void joinLaunch(EincOffer *offer, unsigned member) {
  struct Launch *launch = (struct Launch *)offer;
  unsigned end = launch->nodes[member].end,
           parent = launch->nodes[member].parent;
  offerToRange(launch, member, member + 1, end);
  struct ThreadState *self = &threadState;
  // A new thread starts with the exceptions of the one that created it.
  if (!self->isMember)
    takeFloatErrors();
  self->isMember = true;
  fesetmode(&launch->floatMode.mode);
  eincRunShares(&launch->shares, member, launch->work, launch->data);
  int raised = takeFloatErrors();
  if (raised)
    launch->floatErrors |= raised;
  // A leaf has no offers, and spares itself a write to a contended line.
  if (end == member + 1)
    reportDone(launch, parent, 1);
  else
    leaveLaunch(launch, member, end);
}

static void forgetLaunches(void) {
  numCallers = 0;
  eincForgetWorkers();
}

static void prepareForFork(void) {
  handlesFork = pthread_atfork(NULL, NULL, forgetLaunches) == 0;
}

/// The state of a launch that only its caller sees.
struct Caller {
  struct ThreadState *thread;
  bool isNested, cannotHire;
  /// The members so far, and the most threads that the pool may have.
  unsigned members, capacity;
};

/// Hires what free workers the launch may have, and offers it to them. Callers
/// get equal shares of the pool. A nested launch takes any that are left.
static void growTeam(struct Launch *launch, struct Caller *caller) {
  unsigned callers = numCallers, wanted = launch->shares.members,
           first = caller->members;
  bool isAlone = callers <= 1 && !caller->isNested;
  if (!isAlone) {
    unsigned usual = eincGetDefaultThreads(), largest = largestRequest;
    caller->capacity = usual > largest ? usual : largest;
  }
  if (callers > 1 && !caller->isNested) {
    unsigned share = (caller->capacity + callers - 1) / callers;
    wanted = share < wanted ? share : wanted;
  }
  // A lone caller always gets the first workers, and any other asks for those
  // that it had last time. Either way they find their data in their caches.
  for (int pass = isAlone; pass < 2 && caller->members < wanted; ++pass)
    caller->members +=
        eincHireWorkers(wanted - caller->members, caller->capacity - 1,
                        pass == 0 ? caller->thread->lastTeam : NULL,
                        launch->team + caller->members, &caller->cannotHire);
  offerToRange(launch, 0, first, caller->members);
}

static void releaseTeam(struct Launch *launch, struct Caller *caller) {
  uint64_t *set = caller->thread->lastTeam;
  unsigned words = (caller->capacity + 63) / 64;
  for (unsigned word = 0; word < words; ++word)
    set[word] = 0;
  for (unsigned member = 1; member < caller->members; ++member)
    set[launch->team[member] / 64] |= UINT64_C(1) << launch->team[member] % 64;
  eincReleaseWorkers(set, words);
}

static void runOnTeam(EincPartWork *work, void *data, int64_t parts,
                      unsigned threads, struct ThreadState *self) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepareForFork);
  struct Caller caller = {self, self->isMember, !handlesFork, 1, threads};
  if (!caller.isNested)
    ++numCallers;
  self->isMember = true;

  // All members write the claims and the nodes. So these lie together, and
  // share no cache line with the rest of the caller's stack.
  int64_t *claims = __builtin_alloca_with_align(
      threads * (sizeof(int64_t) + sizeof(struct TeamNode)) +
          EINC_SHARING_BYTES,
      EINC_SHARING_BYTES * CHAR_BIT);
  struct TeamNode *nodes = (struct TeamNode *)(claims + threads);
  uint16_t team[threads];
  struct Launch launch = {.offer = {joinLaunch},
                          .work = work,
                          .data = data,
                          .shares = eincCutShares(parts, threads, claims),
                          .nodes = nodes,
                          .team = team};
  fegetmode(&launch.floatMode.mode);
  atomic_init(&nodes[0].pending, 1);
  // The caller claims each part before it hires, and a team that is short looks
  // for more workers each time, since other launches may have ended.
  unsigned emptied = 0;
  for (int64_t part;
       (part = eincClaimPart(&launch.shares, 0, &emptied)) >= 0;) {
    if (caller.members < threads && !caller.cannotHire)
      growTeam(&launch, &caller);
    work(data, part, 0);
  }
  leaveLaunch(&launch, 0, caller.members);
  for (int64_t start = 0; nodes[0].pending != 0;)
    eincPausePolling(&start);

  releaseTeam(&launch, &caller);
  if (launch.floatErrors)
    raiseFloatErrors(launch.floatErrors);
  self->isMember = caller.isNested;
  if (!caller.isNested)
    --numCallers;
}

void eincRunParts(EincPartWork *work, void *data, int64_t parts,
                  unsigned threads) {
  if (threads <= 1 || parts <= 1) {
    for (int64_t part = 0; part < parts; ++part)
      work(data, part, 0);
    return;
  }
  if (threads > EINC_MAX_THREADS)
    threads = EINC_MAX_THREADS;
  // The threads that get no part are left for launches within the parts.
  for (unsigned largest = largestRequest; largest < threads;)
    if (atomic_compare_exchange_weak(&largestRequest, &largest, threads))
      break;
  if (threads > parts)
    threads = parts;
  struct ThreadState *self = &threadState;
  if (self->runner)
    self->runner(work, data, parts, threads);
  else
    runOnTeam(work, data, parts, threads, self);
}

EincPartRunner *eincDivertLaunches(EincPartRunner *runner) {
  EincPartRunner *last = threadState.runner;
  threadState.runner = runner;
  return last;
}
