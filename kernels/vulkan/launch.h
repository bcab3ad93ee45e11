// All that goes into a call's dispatches and needs no device: its plan, push constants and grids.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {

/// The shaders' TYPE.
enum class Storage : uint32_t { f32, f16, bf16 };

/// Throws unless the shaders have it.
Storage storageNamed(std::string_view name);
constexpr uint32_t bitsOf(Storage storage) { return storage == Storage::f32 ? 32 : 16; }

/// The push constants, as glsl/tensors.glsl declares them: 128 bytes, which every device has.
inline constexpr size_t pushWords = 32, mostBindings = 8;

/// Whether the environment asks for products on cooperative matrices.
bool cooperates();
/// The arithmetic that the shaders admit to.
const char* profileOf(const PlanLimits& limits);
/// Throws if there is no such kernel.
Claim claimOf(const char* op, Storage storage, const PlanLimits& limits);

/// From a device's own. The environment may lower some, to stand in for a smaller device.
PlanLimits planLimitsOf(const PlanLimits& device);
Size groupsPerAxisOf(Size device);

/// Throws if the call is refused.
Plan planOf(const char* op, std::span<const Size> sizes, Storage storage, const PlanLimits& limits);

/// `starts` says how many elements into its binding each tensor begins.
std::array<uint32_t, pushWords> pushOf(const Dispatch& dispatch,
                                       const std::array<uint32_t, mostBindings>& starts,
                                       std::span<const float> scalars);

/// Folds the workgroups onto two axes, with few to spare.
std::array<uint32_t, 3> gridOf(const Dispatch& dispatch, Size groupsPerAxis);

/// Throws unless an op is given as many of `what` as it takes.
void requireCount(Size given, Size expected, const char* op, const std::string& what);

}  // namespace ulpine::kernels::vulkan
