// What a compute shader may ask of a device beyond Vulkan 1.2.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <span>
#include <vector>

namespace ulpine::kernels::vulkan {

struct ShaderExtension {
  const char* name;
  /// The VkStructureType of its features, and their names in order. Some are newer than our
  /// headers.
  uint32_t structureType = 0;
  std::vector<const char*> features;
  /// Whether Vulkan 1.3 has it, be the extension listed or not.
  bool inVulkan13 = false;
};

/// The shape of every extension's structure of features.
struct FeatureFlags {
  uint32_t structureType;
  void* next;
  std::array<VkBool32, 12> flags;
};

/// Each depends on nothing but Vulkan 1.2 and earlier ones of these.
std::span<const ShaderExtension> shaderExtensions();

}  // namespace ulpine::kernels::vulkan
