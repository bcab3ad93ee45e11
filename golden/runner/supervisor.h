// Keeps a worker running, and tells a kernel's crash or hang from a kill that came from outside.
#ifndef ULPINE_RUNNER_SUPERVISOR_H
#define ULPINE_RUNNER_SUPERVISOR_H

#include "worker.h"

/// Returns once every case has an answer.
void runnerSupervise(const Job* job);

#endif
