#include "kernels/vulkan/launch.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/runtime/memory.h"

namespace ulpine::kernels::vulkan {
namespace {

/// Shaders index with 32 bits; these leave room for sums of indices and for rounding up.
constexpr Size largestSize = (Size{1} << 31) - 1;
constexpr Size largestBinding = Size{1} << 30;

/// `limit`, or less if the environment asks for that, to stand in for a smaller device.
Size lowered(Size limit, const char* variable, Size least) {
  const char* text = std::getenv(variable);
  if (!text || !*text) return limit;
  Size value = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), value);
  if (error != std::errc() || *end || value < least) {
    throw Error(ULPINE_INVALID, std::string(variable) + " is '" + text +
                                    "', but must be a whole number from " + std::to_string(least));
  }
  return smaller(limit, value);
}

bool isTunedAsCpu(bool onCpu) {
  const char* text = std::getenv("ULPINE_VULKAN_TUNING");
  const std::string tuning = text ? text : "";
  if (tuning.empty()) return onCpu;
  if (tuning != "cpu" && tuning != "gpu") {
    throw Error(ULPINE_INVALID, "ULPINE_VULKAN_TUNING is '" + tuning + "', but must be cpu or gpu");
  }
  return tuning == "cpu";
}

}  // namespace

Storage storageNamed(std::string_view name) {
  if (name == "f32") return Storage::f32;
  if (name == "f16") return Storage::f16;
  if (name == "bf16") return Storage::bf16;
  throw Error(ULPINE_UNSUPPORTED, "the shaders store f32, f16 and bf16, not " + std::string(name));
}

PlanLimits planLimitsOf(const PlanLimits& device) {
  const Size binding = lowered(smaller(device.bindingBytes, largestBinding),
                               "ULPINE_VULKAN_BINDING_BYTES", 2 * bufferAlignment);
  return {.bindingBytes = binding - bufferAlignment,
          .bindings = smaller(device.bindings, mostBindings),
          .bufferBytes = device.bufferBytes - bufferAlignment,
          .onCpu = isTunedAsCpu(device.onCpu)};
}

Size groupsPerAxisOf(Size device) { return lowered(device, "ULPINE_VULKAN_GROUPS_PER_AXIS", 1); }

void requireCount(Size given, Size expected, const char* op, const std::string& what) {
  if (given == expected) return;
  throw Error(ULPINE_INVALID, std::string(op) + " takes " + std::to_string(expected) + " " + what +
                                  ", not " + std::to_string(given));
}

Plan planOf(const char* op, std::span<const Size> sizes, Storage storage,
            const PlanLimits& limits) {
  requireCount(sizes.size(), findOp(op).sizes, op, "sizes");
  for (const Size size : sizes)
    Plan::requireSupported(size <= largestSize, "the shaders take sizes below 2^31");
  Plan plan(sizes.data(), bitsOf(storage) / 8, limits);
  findOp(op).plan(plan);
  return plan;
}

std::array<uint32_t, pushWords> pushOf(const Dispatch& dispatch,
                                       const std::array<uint32_t, mostBindings>& starts,
                                       std::span<const float> scalars) {
  std::array<uint32_t, pushWords> push{};
  std::ranges::copy(starts, push.begin());
  size_t word = starts.size();
  push[word++] = dispatch.items;
  push[word++] = dispatch.lanes;
  for (const Size parameter : dispatch.parameters) push.at(word++) = parameter;
  for (const float& scalar : scalars) std::memcpy(&push.at(word++), &scalar, wordBytes);
  return push;
}

std::array<uint32_t, 3> gridOf(const Dispatch& dispatch, Size groupsPerAxis) {
  const Size groups = ceilDivide(dispatch.items * dispatch.lanes, groupSize);
  const Size height = ceilDivide(groups, groupsPerAxis);
  return {uint32_t(ceilDivide(groups, height)), uint32_t(height), 1};
}

}  // namespace ulpine::kernels::vulkan
