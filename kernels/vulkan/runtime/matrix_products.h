// The products of cooperative matrices that a device offers.
#pragma once

#include "kernels/vulkan/runtime/device.h"

namespace ulpine::kernels::vulkan {

/// VkCooperativeMatrixPropertiesKHR, which is newer than Debian 12's headers.
struct MatrixProduct {
  uint32_t structureType = 1000506001;
  void* next = nullptr;
  uint32_t m, n, k;
  /// Each is a VkComponentTypeKHR.
  uint32_t aType, bType, cType, resultType;
  VkBool32 saturating;
  uint32_t scope;
};

std::vector<MatrixProduct> matrixProductsOf(const Adapter& adapter);

}  // namespace ulpine::kernels::vulkan
