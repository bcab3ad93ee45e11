#include "conformance/targets/adapters/shader/simulated_gpu.h"

#include <algorithm>
#include <bit>

namespace ulpine::shader {

DeviceInfo SimulatedGpu::info(const std::string& profile) const {
  const unsigned size = settings().subgroupSize;
  DeviceInfo info{.name = "the simulator",
                  .driver = "subgroup " + std::to_string(size),
                  .profile = profile,
                  .alignment = 16,
                  .subgroupSize = size,
                  .checks = {"races", "undefined values", "stray accesses", "divergent barriers"}};
  if (!choice_.ieee) info.checks.emplace_back("the least precision allowed");
  return info;
}

simulator::Settings SimulatedGpu::settings() const {
  return {.subgroupSize = choice_.subgroupSize.value_or(subgroupSizes.front()),
          .ieee = choice_.ieee};
}

BufferId SimulatedGpu::allocate(std::uint64_t bytes) {
  buffers_.try_emplace(nextId_, (bytes + 3) / 4 * 4);
  return nextId_++;
}

void SimulatedGpu::upload(const Region& to, const std::byte* from) {
  bufferOf(to).upload(to.offset, {from, to.bytes});
}

void SimulatedGpu::download(const Region& from, std::byte* to) {
  auto finding = bufferOf(from).download(from.offset, {to, from.bytes});
  if (!seen_.finding) seen_.finding = std::move(finding);
}

void SimulatedGpu::dispatch(const simulator::Kernel& kernel, simulator::Dispatch dispatch,
                            bool dependsOnSubgroups) {
  if (stopped_) return;
  // Either order for about half of all shapes, and always the same for one.
  std::uint64_t bytes = 0;
  for (const simulator::Binding& binding : dispatch.bindings) bytes += binding.bytes;
  if (std::popcount(bytes * 0x9e3779b97f4a7c15) % 2 == 1)
    dispatch.order = simulator::Order::backwards;
  if (choice_.inStep) dispatch.order = simulator::Order::inStep;
  simulator::Observations seen = kernel.run(dispatch);
  seen_.add(seen);
  seen_.dependsOnSubgroups |= dependsOnSubgroups;
  stopped_ = seen.finding.has_value();
  if (!seen_.finding) seen_.finding = std::move(seen.finding);
}

}  // namespace ulpine::shader
