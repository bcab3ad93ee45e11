#include "kernels/vulkan/runtime/matrix_products.h"

#include "kernels/vulkan/runtime/extensions.h"
#include "kernels/vulkan/runtime/handle.h"

namespace ulpine::kernels::vulkan {

std::vector<MatrixProduct> matrixProductsOf(const Adapter& adapter) {
  if (!extensionsOf(adapter.physical).contains("VK_KHR_cooperative_matrix")) return {};
  const auto list =
      reinterpret_cast<VkResult (*)(VkPhysicalDevice, uint32_t*, void*)>(vkGetInstanceProcAddr(
          adapter.instance.get(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  constexpr auto action = "list its cooperative matrices";
  uint32_t count = 0;
  check(list ? list(adapter.physical, &count, nullptr) : VK_ERROR_EXTENSION_NOT_PRESENT, action);
  std::vector<MatrixProduct> offered(count);
  check(list(adapter.physical, &count, offered.data()), action);
  return offered;
}

}  // namespace ulpine::kernels::vulkan
