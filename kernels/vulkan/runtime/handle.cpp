#include "kernels/vulkan/runtime/handle.h"

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {

void check(VkResult result, const char* action) {
  if (result >= VK_SUCCESS) return;
  const std::string failure = std::string("Vulkan could not ") + action;
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS: throw Error(ULPINE_UNAVAILABLE, failure + ": out of memory");
    case VK_ERROR_DEVICE_LOST: throw Error(ULPINE_FAILED, failure + ": the device was lost");
    default: throw Error(ULPINE_UNAVAILABLE, failure + ": VkResult " + std::to_string(result));
  }
}

}  // namespace ulpine::kernels::vulkan
