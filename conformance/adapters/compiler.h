// Running a compiler on a user's source.
#pragma once

#include <string>
#include <vector>

namespace ulpine {

/// Runs `command` followed by "-o FILE", with no shell, and gives FILE's bytes. A target's workers
/// share the result, so one that replaces a crashed worker does not compile again. Throws
/// InputError with the compiler's messages, or Unavailable, naming the Debian `package`, if there
/// is none.
std::string compile(const std::vector<std::string>& command, const std::string& package);

/// The same outside a worker, where there is nothing to share.
std::string runCompiler(std::vector<std::string> command, const std::string& package);

}  // namespace ulpine
