#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ulpine::kernels::vulkan {

/// ops/NAME.comp, as the build compiled it for one width of storage.
struct Shader {
  const char* name;
  uint32_t storageBits;
  std::span<const uint32_t> spirv;
};

std::span<const Shader> embeddedShaders();
/// One that needs a recent compiler may have been left out of the build.
bool hasShader(const char* name);

/// The execution modes that every shader declares for f32, and a device may lack.
struct FloatControls {
  bool roundsToNearest;
  bool preservesSpecialValues;
};

/// A shader's SPIR-V, less the float controls that are not `offered`.
std::vector<uint32_t> spirvFor(const char* name, uint32_t storageBits, FloatControls offered);

}  // namespace ulpine::kernels::vulkan
