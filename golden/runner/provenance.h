// What a backend's answers depend on, as far as the runner can see it.
#ifndef ULPINE_RUNNER_PROVENANCE_H
#define ULPINE_RUNNER_PROVENANCE_H

#include "system.h"

/// A hash of this program and of every library that it was started with.
uint64_t runnerHashProgram(const char* name);

/// Call it in a worker before the backend does anything.
void runnerWatchFiles(void);

/// Whether the backend has since read or mapped anything, such as a shader or a further library.
/// The system counts reads but does not say of what. Where it tells nothing, the answer is yes.
bool runnerBackendUsedFiles(void);

#endif
