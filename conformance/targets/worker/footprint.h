// How much memory processes hold.
#pragma once

#include <sys/types.h>

namespace ulpine {

/// In bytes, resident or swapped out, over all the processes of `group`. Mapped files do not count,
/// since the system can drop them, and nor does address space that was never touched.
double memoryOfGroup(pid_t group);

/// The same over this process and the groups that its children lead, as workers do.
double memoryWithWorkers();

/// In bytes.
double memoryOfMachine();
/// What could be had now, in bytes, within any limit on this process's control group.
double memoryAvailable();

}  // namespace ulpine
