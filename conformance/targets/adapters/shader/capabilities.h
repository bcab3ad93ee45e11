// What Vulkan asks of a device before a module may declare a capability or an extension. The facts
// are those of the specification's appendix "Vulkan Environment for SPIR-V".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ulpine::shader {

/// Abilities of which a device needs any one. With none, every device will do.
using AnyOf = std::vector<std::string>;

/// Nothing for one that ulpine cannot turn on.
std::optional<AnyOf> needsOfCapability(std::uint32_t capability);
std::optional<AnyOf> needsOfExtension(const std::string& extension);

}  // namespace ulpine::shader
