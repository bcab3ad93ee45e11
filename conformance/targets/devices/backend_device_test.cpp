#include "conformance/targets/devices/backend_device.h"

#include <cmath>

#include "conformance/data/errors.h"
#include "testing.h"

namespace ulpine {
namespace {

std::uint32_t alignment = 1;
double maxUlp = 0;

/// Says the two figures above, and does nothing.
ulpine_backend declaring() {
  const auto succeed = [](auto...) -> ulpine_status { return ULPINE_OK; };
  const auto ignore = [](auto...) {};
  return {.struct_size = sizeof(ulpine_backend),
          .version = ULPINE_BACKEND_VERSION,
          .last_error = [] { return ""; },
          .list_devices = succeed,
          .open = succeed,
          .close = ignore,
          .describe = [](ulpine_device*, ulpine_device_info* info) { info->alignment = alignment; },
          .supports = [](ulpine_device*, const ulpine_call*, ulpine_claim* claim) -> ulpine_status {
            claim->max_ulp = maxUlp;
            return ULPINE_OK;
          },
          .allocate = succeed,
          .free = ignore,
          .upload = succeed,
          .download = succeed,
          .run = succeed,
          .finish = succeed};
}

TEST_CASE("A backend's alignment and claims must be ones that can be tested") {
  const ulpine_backend backend = declaring();
  alignment = 1 << 30;
  CHECK_THROWS_AS(openDevice(backend, "", 0), InputError);
  alignment = 4096;
  const auto device = openDevice(backend, "", 0);
  maxUlp = 2;
  CHECK(device->supports({"exp"}).claim.maxUlp == 2);
  for (const double claimed : {NAN, INFINITY, -1.0F}) {
    maxUlp = claimed;
    CHECK_THROWS_AS(device->supports({"exp"}), InputError);
  }
}

}  // namespace
}  // namespace ulpine
