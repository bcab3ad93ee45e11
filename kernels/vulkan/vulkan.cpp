// backend.h's table: each entry turns exceptions into a status and hands over to the executor.
#include "kernels/vulkan/vulkan.h"

#include <cstdio>
#include <new>

#include "kernels/vulkan/executor.h"
#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels {
namespace vulkan {
namespace {

char latestError[1024];  // Fixed, so that reporting a failure cannot fail.

ulpine_status report(ulpine_status status, const char* message) {
  std::snprintf(latestError, sizeof latestError, "%s", message);
  return status;
}

ulpine_status guarded(auto action) noexcept {
  try {
    action();
    return ULPINE_OK;
  } catch (const Error& error) {
    return report(error.status, error.what());
  } catch (const std::bad_alloc&) {
    return report(ULPINE_UNAVAILABLE, "out of host memory");
  } catch (const std::exception& error) {
    return report(ULPINE_FAILED, error.what());
  }
}

ulpine_status listDevices(void (*visit)(void*, const ulpine_device_entry*), void* context) {
  return guarded([&] {
    const auto adapters = listAdapters();
    for (size_t i = 0; i < adapters.size(); ++i) {
      const std::string selector = std::to_string(i);
      const ulpine_device_entry entry{sizeof entry, i == 0, selector.c_str(),
                                      adapters[i].properties.deviceName};
      visit(context, &entry);
    }
  });
}

ulpine_status open(const ulpine_open_options* options, ulpine_device** device) {
  return guarded([&] { *device = new ulpine_device(options->selector); });
}

void describe(ulpine_device* device, ulpine_device_info* info) {
  info->alignment = 1;
  info->name = device->adapter().properties.deviceName;
  info->driver = device->driver.c_str();
  info->profile = device->profile();
}

ulpine_status supports(ulpine_device* device, const ulpine_call* call, ulpine_claim* claim) {
  return guarded([&] {
    const Claim promised = device->supports(*call);
    claim->flags =
        ULPINE_CLAIM_REPEATABLE | (promised.batchInvariant ? ULPINE_CLAIM_BATCH_INVARIANT : 0);
    claim->max_ulp = promised.maxUlp;
  });
}

ulpine_status allocate(ulpine_device* device, uint64_t bytes, uint32_t, ulpine_buffer** buffer) {
  return guarded([&] { *buffer = new ulpine_buffer{device->allocator().allocate(bytes)}; });
}

ulpine_status upload(ulpine_device* device, const ulpine_region* to, const void* from) {
  return guarded([&] { device->stream().upload(rangeOf(*to), from); });
}

ulpine_status download(ulpine_device* device, const ulpine_region* from, void* to) {
  return guarded([&] { device->stream().download(rangeOf(*from), to); });
}

ulpine_status run(ulpine_device* device, const ulpine_call* call) {
  return guarded([&] { device->run(*call); });
}

ulpine_status finish(ulpine_device* device) {
  return guarded([&] { device->stream().finish(); });
}

constexpr ulpine_backend table{
    .struct_size = sizeof(ulpine_backend),
    .version = ULPINE_BACKEND_VERSION,
    .name = "vulkan",
    .last_error = []() -> const char* { return latestError; },
    .list_devices = listDevices,
    .open = open,
    .close = [](ulpine_device* device) { delete device; },
    .describe = describe,
    .supports = supports,
    .allocate = allocate,
    .wrap = nullptr,
    .free = [](ulpine_device*, ulpine_buffer* buffer) { delete buffer; },
    .upload = upload,
    .download = download,
    .run = run,
    .finish = finish,
};

}  // namespace
}  // namespace vulkan

const ulpine_backend* vulkanBackend() { return &vulkan::table; }

}  // namespace ulpine::kernels
