// The built-in Vulkan backend's shaders, as its own host code dispatches them, on the simulator.
#pragma once

#include <memory>

#include "conformance/targets/devices/device.h"
#include "conformance/targets/devices/simulated.h"

namespace ulpine::cli {

std::unique_ptr<Device> openSimulatedVulkan(const SimulatorChoice& choice);

}  // namespace ulpine::cli
