#pragma once

#include <vulkan/vulkan_core.h>

#include <utility>

namespace ulpine::kernels::vulkan {

/// Throws `Error` unless `result` is a success. `action` completes "Vulkan could not ...".
/// Only a lost device is ULPINE_FAILED, since no other error can be a shader's doing.
void check(VkResult result, const char* action);

/// Owns one object of a device, which must outlive it.
template <typename Raw, auto create, auto destroy>
class Handle {
 public:
  Handle() = default;
  Handle(VkDevice device, const auto& info, const char* action) : device_(device) {
    check(create(device, &info, nullptr, &raw_), action);
  }
  Handle(Handle&& other) noexcept { *this = std::move(other); }
  Handle& operator=(Handle&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() {
    if (raw_ != VK_NULL_HANDLE) destroy(device_, raw_, nullptr);
  }

  const Raw& operator*() const { return raw_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Raw raw_ = VK_NULL_HANDLE;
};

}  // namespace ulpine::kernels::vulkan
