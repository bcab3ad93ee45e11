// The process that calls the backend. It is replaced after every fault.
#ifndef ULPINE_RUNNER_WORKER_H
#define ULPINE_RUNNER_WORKER_H

#include "system.h"

typedef struct {
  const char *inputs, *out, *selector;
  uint64_t timeout;  // Of one case, in seconds.
  bool resume;       // Whether the user vouches for the files that the backend reads.
  uint64_t suiteHash, programHash;
} Job;

/// A worker's exit statuses, besides those with which it stops. No backend is likely to use them.
enum { workerFinished = 100, workerRetired = 101 };

/// Answers the cases that have no answer, from `position` in the index on.
RUNNER_ENDS void runnerWork(const Job* job, uint64_t position);

#endif
