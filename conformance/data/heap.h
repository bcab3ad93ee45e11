#pragma once

namespace ulpine {

/// From now on, the process keeps memory that it frees. A judge makes and drops arrays of many
/// megabytes all the time, and the system's first touch of a page costs more than the work on it.
void keepFreedMemory();

/// The same for 32 MB, in a process that is someone else's and whose settings should stay its own.
void keepSomeFreedMemory();

}  // namespace ulpine
