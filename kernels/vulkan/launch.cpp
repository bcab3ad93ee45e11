#include "kernels/vulkan/launch.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/runtime/memory.h"
#include "kernels/vulkan/shaders.h"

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

/// Empty if it is left to the device's kind.
std::string tuning() {
  const char* text = std::getenv("ULPINE_VULKAN_TUNING");
  const std::string name = text ? text : "";
  if (name.empty() || name == "cpu" || name == "gpu" || name == "cooperative") return name;
  throw Error(ULPINE_INVALID,
              "ULPINE_VULKAN_TUNING is '" + name + "', but must be cpu, gpu or cooperative");
}

uint32_t matrixSideOf(const PlanLimits& device) {
  if (!cooperates()) return 0;
  if (!hasShader("gemm_cooperative")) {
    throw Error(
        ULPINE_UNAVAILABLE,
        "this ulpine was built with a glslc that lacks cooperative matrices; see docs/backends.md");
  }
  if (device.matrixSide == 0) {
    throw Error(
        ULPINE_UNAVAILABLE,
        "the device has no cooperative matrices of f16, with f32 sums, that are 16 or 8 on a side");
  }
  return device.matrixSide;
}

/// A profile is a whole device's, so one with cooperative matrices offers no other kernels.
void requireKernel(const char* op, Storage storage, const PlanLimits& limits) {
  Plan::requireSupported(
      limits.matrixSide == 0 || (findOp(op).isProduct && storage == Storage::f16),
      "only products of f16 run on cooperative matrices");
}

}  // namespace

bool cooperates() { return tuning() == "cooperative"; }

const char* profileOf(const PlanLimits& limits) {
  return limits.matrixSide == 0 ? "ieee" : "ieee,accumulator=tensor_core";
}

Claim claimOf(const char* op, Storage storage, const PlanLimits& limits) {
  requireKernel(op, storage, limits);
  return findOp(op).claim;
}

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
          .onCpu = tuning().empty() ? device.onCpu : tuning() == "cpu",
          .matrixSide = matrixSideOf(device)};
}

Size groupsPerAxisOf(Size device) { return lowered(device, "ULPINE_VULKAN_GROUPS_PER_AXIS", 1); }

void requireCount(Size given, Size expected, const char* op, const std::string& what) {
  if (given == expected) return;
  throw Error(ULPINE_INVALID, std::string(op) + " takes " + std::to_string(expected) + " " + what +
                                  ", not " + std::to_string(given));
}

Plan planOf(const char* op, std::span<const Size> sizes, Storage storage,
            const PlanLimits& limits) {
  requireKernel(op, storage, limits);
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
