// Oclgrind, which simulates an OpenCL device and reports races, undefined values, stray accesses
// and divergent barriers.
#pragma once

#include <memory>

#include "conformance/targets/devices/device.h"

namespace ulpine::opencl {

/// Makes it this process's OpenCL, also for libraries that are loaded later. Throws Unavailable,
/// saying what to install.
void loadOclgrind();

/// `device`, which runs on Oclgrind, as a simulator.
std::unique_ptr<Device> watchedByOclgrind(std::unique_ptr<Device> device);

}  // namespace ulpine::opencl
