// Compute shaders in GLSL or SPIR-V, on a Vulkan device.
#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/adapters/includes.h"
#include "conformance/targets/adapters/launch.h"
#include "conformance/targets/adapters/shader/gpu.h"
#include "conformance/targets/adapters/shader/mapping.h"
#include "conformance/targets/adapters/shader/needs.h"
#include "conformance/targets/adapters/shader/subgroups.h"

namespace ulpine::shader {
namespace {

/// What a "null" binding holds. Every device can bind this much as a uniform buffer.
constexpr std::size_t nullBytes = 16384;

class Shader final : public Program {
 public:
  Shader(Gpu& gpu, const KernelSpec& kernel, const Pass& pass, Mapping mapping)
      : gpu_(gpu), kernel_(kernel), pass_(pass), mapping_(std::move(mapping)) {
    const Interface& interface = mapping_.interface;
    const std::string missing = missingFeature(mapping_.module, interface.function, gpu.device);
    if (!missing.empty()) throw Unavailable(missing);
    for (const Slot& slot : mapping_.slots) {
      source_.bindings.push_back({slot.number, slot.uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                            : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
      if (slot.argument->kind != Argument::Kind::buffer)
        ownBuffers_.emplace(slot.number, gpu.allocator.allocate(nullBytes));
    }
    if (interface.hasLoops) loopLimit_ = gpu.loopLimit();
    if (loopLimit_) {
      std::uint32_t spare = 0;
      while (std::ranges::count(interface.views, spare, &View::binding) != 0) ++spare;
      source_.bindings.push_back({spare});
      spirv_ = withLoopGuard(mapping_.module, interface.function, spare).words();
    } else {
      spirv_ = mapping_.module.words();
    }
    source_.spirv = spirv_;
    source_.entry = interface.entry.c_str();
    source_.pushBytes = mapping_.push ? mapping_.push->bytes() : 0;
  }

  std::string refusal(const Invocation& invocation) override {
    for (const Slot& slot : mapping_.slots) {
      const std::string& name = slot.argument->name;
      if (name.empty() || invocation.buffers.at(name).bytes <= largestBinding(slot)) continue;
      return fmt::format("'{}' is larger than the device's largest binding, of {} bytes", name,
                         largestBinding(slot));
    }
    return variantFor(invocation.variables).unmetNeed;
  }

  void run(const Invocation& invocation) override {
    translating([&] { dispatch(invocation); });
  }

 private:
  /// The shader under one choice of its specialisation constants.
  struct Variant {
    std::vector<vulkan::Constant> constants;
    vulkan::Subgroups subgroups;
    std::string unmetNeed;
    std::unique_ptr<vulkan::Pipeline> pipeline;  ///< Made at its first dispatch.
  };

  Variant& variantFor(const Variables& variables) {
    Overrides values;
    std::vector<vulkan::Constant> constants;
    for (const auto& [number, value] : mapping_.constants) {
      std::memcpy(&values[number], value->evaluate(variables).data(), value->bytes);
      constants.push_back({number, values[number], value->bytes});
    }
    if (variants_.contains(values)) return variants_.at(values);
    const Interface specialised = reflect(mapping_.module, mapping_.interface.entry, values);
    if (std::ranges::count(specialised.localSize, 0) != 0)
      throw InputError(pass_.where("constants") + ": the local size comes to 0");
    const Pinning pinning =
        usesSubgroupSize(kernel_) ? pinSubgroups(gpu_.device, specialised.localSize) : Pinning();
    return variants_[values] = {
               constants, pinning.subgroups,
               firstOf({exceededLimit(specialised, gpu_.device), pinning.refusal})};
  }

  std::uint64_t largestBinding(const Slot& slot) const {
    const VkPhysicalDeviceLimits& limits = gpu_.device.limits();
    return slot.uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange;
  }

  /// A driver drops what strays outside a binding, so a tensor's runs on over the judge's canaries,
  /// unless the shader takes its length from it.
  vulkan::Range bindTensor(const Slot& slot, Region region) const {
    const std::uint64_t room = gpu_.buffers.at(region.buffer).bytes() - region.offset;
    region.bytes = slot.measured ? std::max<std::uint64_t>(region.bytes, 1)
                                 : std::min(room, largestBinding(slot));
    return gpu_.rangeOf(region);
  }

  vulkan::Range bindValues(const Slot& slot, const Variables& variables) {
    Words words = slot.packing ? slot.packing->evaluate(variables) : Words(nullBytes / 4);
    if (!slot.measured) words.resize((words.size() + 3) / 4 * 4);  // A block's size is in vec4s.
    vulkan::Range range = ownBuffers_.at(slot.number).range(0, 4 * words.size());
    gpu_.stream.upload(range, words.data());
    return range;
  }

  /// Lavapipe, for one, makes machine code at a pipeline's first dispatch. One of no workgroups has
  /// that done while the shader cannot be to blame.
  void build(Variant& variant, const std::vector<vulkan::Range>& ranges, const Words& push) {
    gpu_.stream.finish();  // Earlier passes can be.
    source_.constants = variant.constants;
    source_.subgroups = variant.subgroups;
    building([&] {
      translating([&] {
        variant.pipeline = std::make_unique<vulkan::Pipeline>(gpu_.device, source_);
        if (loopLimit_) {
          gpu_.ranInFull(*variant.pipeline, ranges, push, {});
        } else {
          gpu_.stream.dispatch(*variant.pipeline, ranges, push, {});
          gpu_.stream.finish();
        }
      });
    });
  }

  void dispatch(const Invocation& invocation) {
    const Variables& variables = invocation.variables;
    const Axes groups = groupsOf(kernel_, pass_, variables,
                                 std::to_array(gpu_.device.limits().maxComputeWorkGroupCount));
    Variant& variant = variantFor(variables);
    std::vector<vulkan::Range> ranges;
    for (const Slot& slot : mapping_.slots) {
      const std::string& name = slot.argument->name;
      ranges.push_back(name.empty() ? bindValues(slot, variables)
                                    : bindTensor(slot, invocation.buffers.at(name)));
    }
    const Words push = mapping_.push ? mapping_.push->evaluate(variables) : Words();
    if (!variant.pipeline) build(variant, ranges, push);
    if (!loopLimit_) return gpu_.stream.dispatch(*variant.pipeline, ranges, push, groups);
    if (gpu_.ranInFull(*variant.pipeline, ranges, push, groups)) return;
    throw Unavailable(fmt::format(
        "the shader reached this driver's loop limit, of {} iterations over all of an invocation's "
        "loops; use a GPU or a newer lavapipe",
        *loopLimit_));
  }

  Gpu& gpu_;
  const KernelSpec& kernel_;
  const Pass& pass_;
  Mapping mapping_;
  std::optional<std::uint32_t> loopLimit_;  // Set if the shader has a loop guard.
  Words spirv_;
  vulkan::PipelineSource source_;
  std::map<std::uint32_t, vulkan::Buffer> ownBuffers_;
  std::map<Overrides, Variant> variants_;
};

class ShaderEngine final : public Engine {
 public:
  explicit ShaderEngine(const std::string& selector) : gpu_(selector) {}

  DeviceInfo info() const override {
    const VkPhysicalDeviceLimits& limits = gpu_.device.limits();
    constexpr VkDeviceSize vec4Bytes = 16;
    return {.name = gpu_.device.adapter().properties.deviceName,
            .driver = gpu_.device.adapter().driver(),
            .profile = "vulkan",
            .alignment = std::max({vec4Bytes, limits.minStorageBufferOffsetAlignment,
                                   limits.minUniformBufferOffsetAlignment})};
  }
  unsigned subgroupSize() const override { return gpu_.device.adapter().properties11.subgroupSize; }

  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    return gpu_.allocate(bytes);
  }
  void release(BufferId buffer) override { gpu_.buffers.erase(buffer); }
  void upload(const Region& to, const std::byte* from) override { gpu_.upload(to, from); }
  void download(const Region& from, std::byte* to) override { gpu_.download(from, to); }
  void finish() override {
    translating([&] { gpu_.stream.finish(); });
  }

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) override {
    return loadOrRefuse([&] {
      if (!mappings_.contains(&kernel)) mappings_[&kernel] = mapPasses(kernel);
      const Mapping& mapping = mappings_.at(&kernel).at(&pass - kernel.passes.data());
      return translating([&] { return std::make_unique<Shader>(gpu_, kernel, pass, mapping); });
    });
  }

 private:
  Gpu gpu_;
  std::map<const KernelSpec*, std::vector<Mapping>> mappings_;
};

const EngineKind shaders(
    {".comp", ".glsl", ".spv"},
    {"include", "defines", "flags", "bindings", "push", "constants", "groups"},
    [](const std::string& selector) -> std::unique_ptr<Engine> {
      return translating([&] { return std::make_unique<ShaderEngine>(selector); });
    },
    traceIncludes);

}  // namespace
}  // namespace ulpine::shader
