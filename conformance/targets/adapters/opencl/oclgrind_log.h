// Oclgrind's reports, as findings.
#pragma once

#include "conformance/targets/devices/observations.h"

namespace ulpine::opencl {

/// `log` is all that it has printed for some calls, counts of instructions included. Throws
/// Unavailable if it says that it has given up, or anything that is no known kind of finding.
simulator::Observations readOclgrindLog(const std::string& log);

}  // namespace ulpine::opencl
