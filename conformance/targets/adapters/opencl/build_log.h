// Whose fault a failed build is. OpenCL gives one status for a mistake in the source, for an
// extension that the device lacks and for a failure of its own compiler, so the log has to tell.
#pragma once

#include <set>
#include <string>

namespace ulpine::opencl {

/// The extension, optional feature or language version that the errors in `log` call for, and that
/// is not among those `offered`; or empty.
std::string missingFeature(const std::string& log, const std::set<std::string>& offered);

/// Whether `log` finds fault with the source: an error at a line, or a function that it lacks.
bool blamesSource(const std::string& log);

}  // namespace ulpine::opencl
