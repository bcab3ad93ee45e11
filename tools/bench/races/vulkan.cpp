// The Vulkan backend on the best device. A CPU driver uses every core, for each side alike.
#include "kernels/vulkan/vulkan.h"

#include <fmt/core.h>

#include "conformance/targets/devices/backend_device.h"
#include "kernels/vulkan/runtime/device.h"
#include "tools/bench/jobs.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

constexpr std::uint32_t nvidia = 0x10de;

std::unique_ptr<Device> openVulkan(Track& track) {
  auto device = openDevice(*kernels::vulkanBackend(), "", 0);
  track.nameDevice("vulkan", fmt::format("{}, {}", device->info().name, device->info().driver));
  return device;
}

Job linearJob(Device& device, const Tensor& x, const Tensor& w, unsigned repeats) {
  const std::size_t m = x.shape()[0], k = x.shape()[1], n = w.shape()[1];
  return deviceJob(device, {"linear", Type::f32, {m, k, n}},
                   {{x}, {w, true}, {Tensor(Type::f32, {n}), true}}, {m, n}, repeats);
}

void raceLinear(Track& track) {
  const auto device = openVulkan(track);
  const VkPhysicalDeviceProperties properties = kernels::vulkan::selectAdapter("").properties;
  // On a CPU the plain tile takes a second at the smallest shape. On a GPU one product takes no
  // longer than the wait for it, so a call holds many.
  const bool onCpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  const unsigned repeats = onCpu ? 1 : 50;
  std::vector<std::array<std::size_t, 3>> shapes{{128, 768, 768}};
  if (!onCpu) shapes.insert(shapes.end(), {{128, 3072, 768}, {1024, 768, 768}, {1024, 768, 3072}});

  for (const auto& [m, k, n] : shapes) {
    const Tensor x = exactValues({m, k}, 1, Type::f32), w = exactValues({k, n}, 2, Type::f32);
    const Job ours = linearJob(*device, x, w, repeats);
    const Expectation exact{contenderOf(linearJob(track.cpu(), x, w, 1)).answer()};
    Heat heat{fmt::format("m={} k={} n={}", m, k, n), {2e-9 * m * k * n * repeats, "GFLOP/s"}};
    const auto against = [&](const Peer& peer, double target) {
      heat.target = target;
      track.race(heat, exact, ours, {peer}, {.calls = 1, .seconds = 0.025});
    };
    against(plainTileProduct(x, w, repeats), 7);
    against(ggmlVulkanProduct(x, w, repeats), 1);
    if (properties.vendorID != nvidia) continue;
    against(pythonPeer("pytorch", {{"x", x}, {"w", w}},
                       fmt::format("cublas_product(x, w, {})", repeats), "cublas"),
            0);
  }
  track.scale("m", 256, [&](std::size_t m) {
    const Tensor x = exactValues({m, 768}, 1, Type::f32), w = exactValues({768, 768}, 2, Type::f32);
    return SizedJob{double(m), linearJob(*device, x, w, repeats).run};
  });
}

const Race linearRace("vulkan-linear", raceLinear);

}  // namespace
}  // namespace ulpine::bench
