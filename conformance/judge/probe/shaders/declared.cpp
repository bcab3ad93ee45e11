#include "conformance/judge/probe/shaders/declared.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "kernels/vulkan/runtime/matrix_products.h"

namespace ulpine::probe {
namespace {

namespace vulkan = kernels::vulkan;

/// Of a VkComponentTypeKHR.
std::string nameOf(std::uint32_t type) {
  static const std::map<std::uint32_t, std::string> names{
      {0, "f16"},           {1, "f32"},          {2, "f64"},  {3, "i8"},
      {4, "i16"},           {5, "i32"},          {6, "i64"},  {7, "u8"},
      {8, "u16"},           {9, "u32"},          {10, "u64"}, {1000141000, "bf16"},
      {1000491002, "e4m3"}, {1000491003, "e5m2"}};
  return names.contains(type) ? names.at(type) : fmt::format("(type {})", type);
}

}  // namespace

std::vector<std::string> floatControlsOf(const vulkan::Adapter& adapter) {
  const VkPhysicalDeviceVulkan12Properties& declared = adapter.properties12;
  std::vector<std::string> names;
  if (declared.shaderDenormPreserveFloat32) names.emplace_back("DenormPreserve");
  if (declared.shaderDenormFlushToZeroFloat32) names.emplace_back("DenormFlushToZero");
  if (declared.shaderRoundingModeRTEFloat32) names.emplace_back("RoundingModeRTE");
  if (declared.shaderRoundingModeRTZFloat32) names.emplace_back("RoundingModeRTZ");
  if (declared.shaderSignedZeroInfNanPreserveFloat32)
    names.emplace_back("SignedZeroInfNanPreserve");
  return names;
}

std::vector<std::string> cooperativeMatricesOf(const vulkan::Adapter& adapter) {
  std::vector<std::string> products;
  for (const vulkan::MatrixProduct& one : vulkan::matrixProductsOf(adapter)) {
    std::string text = fmt::format("{}×{}×{} {}·{}+{}", one.m, one.n, one.k, nameOf(one.aType),
                                   nameOf(one.bType), nameOf(one.cType));
    if (one.resultType != one.cType) text += "→" + nameOf(one.resultType);
    if (std::ranges::count(products, text) == 0) products.push_back(text);
  }
  return products;
}

}  // namespace ulpine::probe
