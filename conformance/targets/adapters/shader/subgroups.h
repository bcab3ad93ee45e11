// A device may choose a subgroup size for each pipeline, and leave subgroups partly empty. A
// manifest that uses `subgroup_size` counts on neither happening.
#pragma once

#include <array>
#include <string>

#include "kernels/vulkan/runtime/pipeline.h"

namespace ulpine::shader {

/// How a pipeline asks for subgroups of the size that the device reports.
struct Pinning {
  kernels::vulkan::Subgroups subgroups;
  /// If the device may use another size and cannot be told not to.
  std::string refusal;
};

Pinning pinSubgroups(const kernels::vulkan::Device& device,
                     const std::array<std::uint64_t, 3>& localSize);

}  // namespace ulpine::shader
