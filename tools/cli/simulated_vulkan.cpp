#include "tools/cli/simulated_vulkan.h"

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/shader/simulated_gpu.h"
#include "kernels/vulkan/launch.h"
#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/shaders.h"

namespace ulpine::cli {
namespace {

namespace vulkan = kernels::vulkan;

class SimulatedVulkan final : public Device {
 public:
  explicit SimulatedVulkan(const SimulatorChoice& choice) : gpu_(choice) { info_.alignment = 1; }

  const DeviceInfo& info() const override { return info_; }

  Support supports(const Call& call) override {
    try {
      const vulkan::Claim claim =
          vulkan::claimOf(call.op.c_str(), vulkan::storageNamed(nameOf(call.type)), limits_);
      if (!call.sizes.empty()) planOf(call);
      return {.supported = true, .claim = {claim.maxUlp, true, claim.batchInvariant}};
    } catch (const vulkan::Error& error) {
      return {.reason = error.what()};
    }
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    return gpu_.allocate(bytes);
  }
  void release(BufferId buffer) override { gpu_.release(buffer); }
  void upload(const Region& to, const std::byte* from) override { gpu_.upload(to, from); }
  void download(const Region& from, std::byte* to) override { gpu_.download(from, to); }
  void finish() override { gpu_.finish(); }
  simulator::Observations observe() override { return gpu_.observe(); }

  void run(const Call& call, std::span<const Region> operands) override {
    const vulkan::Plan plan = planOf(call);
    std::vector<Region> scratch;
    for (const vulkan::Tensor& tensor : plan.scratches())
      scratch.push_back({gpu_.allocate(tensor.elements * tensor.elementBytes)});
    for (const vulkan::Dispatch& step : plan.dispatches()) {
      // Each binding is the tensor and no more, which is stricter than the executor's.
      simulator::Dispatch dispatch{.groups = vulkan::gridOf(step, groupsPerAxis_)};
      for (const vulkan::Tensor& tensor : step.tensors) {
        const Region& whole = tensor.isScratch ? scratch[tensor.index] : operands[tensor.index];
        const std::uint32_t number = dispatch.bindings.size();
        dispatch.bindings.push_back({number, &gpu_.bufferOf(whole),
                                     whole.offset + tensor.first * tensor.elementBytes,
                                     tensor.elements * tensor.elementBytes, "its tensor"});
      }
      const auto push = vulkan::pushOf(step, {}, call.scalars);
      dispatch.push = std::as_bytes(std::span(push));
      gpu_.dispatch(kernelFor(step, call), dispatch);
    }
    for (const Region& region : scratch) gpu_.release(region.buffer);
  }

 private:
  vulkan::Plan planOf(const Call& call) const {
    return vulkan::planOf(call.op.c_str(), call.sizes, vulkan::storageNamed(nameOf(call.type)),
                          limits_);
  }

  const simulator::Kernel& kernelFor(const vulkan::Dispatch& step, const Call& call) {
    const vulkan::Storage storage = vulkan::storageNamed(nameOf(call.type));
    const std::string shader = step.shader ? step.shader : call.op;
    const std::tuple key(shader, storage, step.variant);
    if (!kernels_.contains(key)) {
      simulator::Settings settings = gpu_.settings();
      settings.constants = {{0, std::uint32_t(storage)}, {1, step.variant}};
      kernels_.try_emplace(
          key, vulkan::spirvFor(shader.c_str(), vulkan::bitsOf(storage), {true, true}), settings);
    }
    return kernels_.at(key);
  }

  shader::SimulatedGpu gpu_;
  /// Of a GPU that has what Vulkan promises, and the commonest cooperative matrices.
  vulkan::PlanLimits limits_ =
      vulkan::planLimitsOf({1 << 27, vulkan::mostBindings, 1 << 30, false, 16});
  DeviceInfo info_ = gpu_.info(vulkan::profileOf(limits_));
  vulkan::Size groupsPerAxis_ = vulkan::groupsPerAxisOf(65535);
  std::map<std::tuple<std::string, vulkan::Storage, std::uint32_t>, simulator::Kernel> kernels_;
};

}  // namespace

std::unique_ptr<Device> openSimulatedVulkan(const SimulatorChoice& choice) {
  try {
    return std::make_unique<SimulatedVulkan>(choice);
  } catch (const vulkan::Error& error) {
    if (error.status == ULPINE_UNAVAILABLE) throw Unavailable(error.what());
    throw InputError(error.what());
  }
}

}  // namespace ulpine::cli
