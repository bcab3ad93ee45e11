// The standard streams, which a caller may close, fill or stop reading.
#pragma once

namespace ulpine::cli {

/// From now on a write that cannot be done fails, and does not end the process or its children. No
/// file that is opened later can take the number of a stream that is closed.
void guardStreams();

/// Throws InputError if anything that was printed to standard output has been lost.
void requirePrinted();

}  // namespace ulpine::cli
