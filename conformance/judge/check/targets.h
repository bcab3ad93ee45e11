// From the targets on a command line to devices that can be judged.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "conformance/judge/check/dut.h"
#include "conformance/targets/worker/worker.h"

namespace ulpine {

inline const std::vector<std::string> builtInBackends{"cpu", "vulkan"};

/// Opens the device in a worker. Throws Unavailable or InputError.
std::unique_ptr<DeviceUnderTest> openTarget(const Target& target, const WorkerOptions& options);

/// Opens each target, and for a backend named alone each device that it judges by default. With no
/// targets, opens the built-in backends. Whatever cannot run here is added to `omissions`.
std::vector<std::unique_ptr<DeviceUnderTest>> openTargets(const std::vector<std::string>& targets,
                                                          const WorkerOptions& options,
                                                          std::vector<Omission>& omissions);

}  // namespace ulpine
