// The backend's C interface, made convenient for tests.
#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "kernels/vulkan/plan.h"
#include "kernels/vulkan/vulkan.h"
#include "testing.h"

namespace ulpine::kernels::vulkan {

using Words = std::vector<uint32_t>;
using Environment = std::map<std::string, std::string>;

inline const ulpine_backend& backend = *vulkanBackend();

inline bool errorMentions(const std::string& text) {
  return std::string(backend.last_error()).find(text) != std::string::npos;
}

inline ulpine_status openWith(const Environment& environment, const char* selector,
                              ulpine_device** out) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  const ulpine_open_options options{sizeof options, 0, selector};
  const ulpine_status status = backend.open(&options, out);
  for (const auto& [name, value] : environment) unsetenv(name.c_str());
  return status;
}

struct Call {
  const char* op;
  std::vector<uint64_t> sizes;
  std::vector<float> scalars;
  std::vector<ulpine_region> operands;
  const char* type = "f32";

  ulpine_call plain() const {
    return {sizeof(ulpine_call),
            uint32_t(sizes.size()),
            uint32_t(scalars.size()),
            uint32_t(operands.size()),
            op,
            type,
            sizes.data(),
            scalars.data(),
            operands.data()};
  }
};

/// An open device, with the buffers made on it.
struct Bench {
  explicit Bench(const Environment& environment = {}) {
    REQUIRE(openWith(environment, "", &device) == ULPINE_OK);
  }
  Bench(const Bench&) = delete;
  ~Bench() {
    for (ulpine_buffer* buffer : buffers) backend.free(device, buffer);
    backend.close(device);
  }

  ulpine_region put(const Words& words, uint64_t offset = 0) {
    ulpine_region region{nullptr, offset, words.size() * wordBytes};
    REQUIRE(backend.allocate(device, offset + region.bytes, 0, &region.buffer) == ULPINE_OK);
    buffers.push_back(region.buffer);
    REQUIRE(backend.upload(device, &region, words.data()) == ULPINE_OK);
    return region;
  }
  Words get(const ulpine_region& region) const {
    Words words(region.bytes / wordBytes);
    REQUIRE(backend.download(device, &region, words.data()) == ULPINE_OK);
    return words;
  }
  ulpine_status run(const Call& call) const {
    const ulpine_call plain = call.plain();
    return backend.run(device, &plain);
  }
  ulpine_status supports(const Call& call) const {
    const ulpine_call plain = call.plain();
    ulpine_claim claim{sizeof claim};
    return backend.supports(device, &plain, &claim);
  }

  ulpine_device* device = nullptr;
  std::vector<ulpine_buffer*> buffers;
};

}  // namespace ulpine::kernels::vulkan
