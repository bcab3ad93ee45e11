#include "conformance/targets/adapters/shader/gpu.h"

#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/worker/memory_file.h"

namespace ulpine::shader {

Gpu::Gpu(const std::string& selector)
    : device(vulkan::selectAdapter(selector), vulkan::Enable::everything) {}

BufferId Gpu::allocate(std::uint64_t bytes) {
  translating([&] { buffers.emplace(nextId_, allocator.allocate(bytes)); });
  return nextId_++;
}

void Gpu::upload(const Region& to, const std::byte* from) {
  translating([&] { stream.upload(rangeOf(to), from); });
}

void Gpu::download(const Region& from, std::byte* to) {
  translating([&] { stream.download(rangeOf(from), to); });
}

bool Gpu::ranInFull(const vulkan::Pipeline& pipeline, std::vector<vulkan::Range> ranges,
                    const Words& push, std::array<std::uint32_t, 3> groups,
                    std::uint32_t iterations) {
  GuardState state{iterations};
  stream.upload(ranges.emplace_back(guard_.range(0, sizeof state)), &state);
  stream.dispatch(pipeline, ranges, push, groups);
  stream.download(ranges.back(), &state);
  return state.cutShort == 0;
}

/// The most iterations that all run, or 0 if no limit shows.
std::uint32_t Gpu::probeLoops() {
  const Words spirv = loopProbe().words();
  const vulkan::Pipeline probe(device, {.spirv = spirv, .bindings = {{0}}});
  std::uint32_t whole = 0, cut = 1 << 20;
  if (ranInFull(probe, {}, {}, {1, 1, 1}, cut)) return 0;
  while (cut - whole > 1) {
    const std::uint32_t middle = (whole + cut) / 2;
    (ranInFull(probe, {}, {}, {1, 1, 1}, middle) ? whole : cut) = middle;
  }
  return whole;
}

std::optional<std::uint32_t> Gpu::loopLimit() {
  const std::string key = std::string("loop limit of ") + device.adapter().properties.deviceName +
                          device.adapter().driver();
  const std::uint32_t limit = std::stoul(stashed(key, [&] {
    std::uint32_t found = 0;
    building([&] { found = translating([&] { return probeLoops(); }); });
    return std::to_string(found);
  }));
  return limit == 0 ? std::nullopt : std::optional(limit);
}

}  // namespace ulpine::shader
