#include "conformance/judge/probe/shaders/shader_device.h"

#include "conformance/judge/probe/shaders/declared.h"
#include "conformance/targets/adapters/shader/gpu.h"

namespace ulpine::probe {
namespace {

namespace vulkan = kernels::vulkan;
using shader::translating;

const std::vector<std::uint32_t> spirv{
#include "probe.spv.inc"
};

#define PLAIN(number, expression) {#expression, number},
#define PRECISE(number, expression) {"precise " #expression, number},
const std::map<std::string, std::uint32_t> expressions{
#include "conformance/judge/probe/shaders/expressions.inc"
};

class ShaderDevice final : public Device {
 public:
  explicit ShaderDevice(const std::string& selector) : gpu_(selector) {}

  const DeviceInfo& info() const override { return info_; }

  Support supports(const Call& call) override {
    const vulkan::Adapter& adapter = gpu_.device.adapter();
    if (call.op == floatControls)
      return {.supported = true, .restrictions = floatControlsOf(adapter)};
    if (call.op == cooperativeMatrices)
      return {.supported = true,
              .restrictions = translating([&] { return cooperativeMatricesOf(adapter); })};
    return {expressions.contains(call.op)};
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    return gpu_.allocate(bytes);
  }
  void release(BufferId buffer) override { gpu_.buffers.erase(buffer); }
  void upload(const Region& to, const std::byte* from) override { gpu_.upload(to, from); }
  void download(const Region& from, std::byte* to) override { gpu_.download(from, to); }

  void run(const Call& call, std::span<const Region> operands) override {
    translating([&] {
      const vulkan::PipelineSource source{
          .spirv = spirv, .bindings = {{0}, {1}}, .constants = {{0, expressions.at(call.op)}}};
      const auto pipeline = pipelines_.try_emplace(call.op, gpu_.device, source).first;
      const std::array ranges{gpu_.rangeOf(operands[0]), gpu_.rangeOf(operands[1])};
      const std::uint32_t groups = call.sizes.at(0) / groupSize;
      gpu_.stream.dispatch(pipeline->second, ranges, {}, {groups, 1, 1});
      gpu_.stream.finish();
    });
  }
  void finish() override {}

 private:
  shader::Gpu gpu_;
  DeviceInfo info_{.name = gpu_.device.adapter().properties.deviceName,
                   .driver = gpu_.device.adapter().driver(),
                   .subgroupSize = gpu_.device.adapter().properties11.subgroupSize};
  std::map<std::string, vulkan::Pipeline> pipelines_;
};

}  // namespace

DeviceSource shaderSource() {
  return {[] { return std::vector<DeviceEntry>(1); },
          [](const std::string& selector, unsigned /*threads*/) -> std::unique_ptr<Device> {
            return translating([&] { return std::make_unique<ShaderDevice>(selector); });
          }};
}

}  // namespace ulpine::probe
