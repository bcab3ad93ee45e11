#include "conformance/targets/adapters/shader/subgroups.h"

#include <fmt/core.h>

#include "conformance/targets/adapters/driver.h"

namespace ulpine::shader {

Pinning pinSubgroups(const kernels::vulkan::Device& device,
                     const std::array<std::uint64_t, 3>& localSize) {
  const auto& control = device.adapter().subgroupSizes;
  const auto& features = device.features().extended;
  const std::uint32_t size = device.adapter().properties11.subgroupSize;
  const auto [x, y, z] = localSize;
  const bool able = features.contains("subgroupSizeControl") &&
                    (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  const std::string obstacle =
      able ? pastLimit(double(x * y * z), fmt::format("invocations in subgroups of {}", size),
                       double(size) * control.maxComputeWorkgroupSubgroups)
           : fmt::format(
                 "the kernel needs subgroups of {} (subgroupSizeControl), which the device "
                 "cannot promise",
                 size);
  if (obstacle.empty()) return {{size, features.contains("computeFullSubgroups") && x % size == 0}};
  return {.refusal = control.minSubgroupSize == control.maxSubgroupSize ? "" : obstacle};
}

}  // namespace ulpine::shader
