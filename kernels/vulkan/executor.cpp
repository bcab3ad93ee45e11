#include "kernels/vulkan/executor.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/shaders.h"

namespace ulpine::kernels::vulkan {
namespace {

/// Shaders index with 32 bits; these leave room for sums of indices and for rounding up.
constexpr Size largestSize = (Size{1} << 31) - 1;
constexpr Size largestBinding = Size{1} << 30;

/// The push constants, as glsl/tensors.glsl declares them: 128 bytes, which every device has.
constexpr size_t pushWords = 32;
constexpr size_t mostBindings = 8;

/// `limit`, or less if the environment asks for that, to stand in for a smaller device.
Size lowered(Size limit, const char* variable, Size least) {
  const char* text = std::getenv(variable);
  if (!text || !*text) return limit;
  Size value = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), value);
  if (error != std::errc() || *end || value < least) {
    throw Error(ULPINE_INVALID, std::string(variable) + " is '" + text +
                                    "', but must be a whole number from " + std::to_string(least));
  }
  return smaller(limit, value);
}

bool isTunedAsCpu(const Device& device) {
  const char* text = std::getenv("ULPINE_VULKAN_TUNING");
  const std::string tuning = text ? text : "";
  if (tuning.empty()) return device.adapter().properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  if (tuning != "cpu" && tuning != "gpu") {
    throw Error(ULPINE_INVALID, "ULPINE_VULKAN_TUNING is '" + tuning + "', but must be cpu or gpu");
  }
  return tuning == "cpu";
}

PlanLimits planLimitsOf(const Device& device) {
  const Size binding = lowered(smaller(device.limits().maxStorageBufferRange, largestBinding),
                               "ULPINE_VULKAN_BINDING_BYTES", 2 * bufferAlignment);
  return {.bindingBytes = binding - bufferAlignment,
          .bindings = smaller(device.limits().maxPerStageDescriptorStorageBuffers, mostBindings),
          .bufferBytes = device.adapter().properties11.maxMemoryAllocationSize - bufferAlignment,
          .onCpu = isTunedAsCpu(device)};
}

void requireCount(Size given, Size expected, const ulpine_call& call, const std::string& what) {
  if (given == expected) return;
  throw Error(ULPINE_INVALID, std::string(call.op) + " takes " + std::to_string(expected) + " " +
                                  what + ", not " + std::to_string(given));
}

void requireOperands(const ulpine_call& call, const std::vector<Tensor>& tensors) {
  requireCount(call.operand_count, tensors.size(), call, "operands");
  for (const Tensor& tensor : tensors) {
    const ulpine_region& region = call.operands[tensor.index];
    requireCount(region.bytes, tensor.elements * tensor.elementBytes, call,
                 "bytes in operand " + std::to_string(tensor.index));
    if (region.bytes == 0) continue;
    Plan::requireValid(rangeOf(region).offset % tensor.elementBytes == 0,
                       "an operand's offset must be a multiple of its element's size");
  }
}

/// Folds a count onto two axes, with few workgroups to spare.
std::array<uint32_t, 3> gridOf(Size groups, Size perAxis) {
  const Size height = ceilDivide(groups, perAxis);
  return {uint32_t(ceilDivide(groups, height)), uint32_t(height), 1};
}

}  // namespace

Range rangeOf(const ulpine_region& region) {
  if (!region.buffer) throw Error(ULPINE_INVALID, "a region has no buffer");
  return region.buffer->range(region.offset, region.bytes);
}

Executor::Executor(const std::string& selector)
    : device_(selectAdapter(selector)),
      planLimits_(planLimitsOf(device_)),
      groupsPerAxis_(lowered(device_.limits().maxComputeWorkGroupCount[0],
                             "ULPINE_VULKAN_GROUPS_PER_AXIS", 1)),
      allocator_(device_),
      placeholder_(allocator_.allocate(bufferAlignment)),
      stream_(device_) {}

Executor::Type Executor::typeOf(const ulpine_call& call) const {
  const std::string_view name = call.type;
  if (name == "f32") return Type::f32;
  if (name != "f16" && name != "bf16") {
    throw Error(ULPINE_UNSUPPORTED,
                "the shaders store f32, f16 and bf16, not " + std::string(name));
  }
  Plan::requireSupported(device_.has16BitStorage(), "the device lacks storageBuffer16BitAccess");
  return name == "f16" ? Type::f16 : Type::bf16;
}

Plan Executor::makePlan(const ulpine_call& call) const {
  const Op& op = findOp(call.op);
  requireCount(call.size_count, op.sizes, call, "sizes");
  for (uint32_t i = 0; i < call.size_count; ++i) {
    Plan::requireSupported(call.sizes[i] <= largestSize, "the shaders take sizes below 2^31");
  }
  Plan plan(call.sizes, typeOf(call) == Type::f32 ? 4 : 2, planLimits_);
  op.plan(plan);
  return plan;
}

Claim Executor::supports(const ulpine_call& call) const {
  typeOf(call);
  if (call.size_count > 0) makePlan(call);
  return findOp(call.op).claim;
}

const Pipeline& Executor::pipelineFor(const Dispatch& dispatch, const ulpine_call& call) {
  const char* shader = dispatch.shader ? dispatch.shader : call.op;
  const Type type = typeOf(call);
  const auto key = std::make_tuple(std::string(shader), type, dispatch.variant);
  if (const auto found = pipelines_.find(key); found != pipelines_.end()) return found->second;

  const auto& offers = adapter().properties12;
  const std::vector<uint32_t> spirv =
      spirvFor(shader, type == Type::f32 ? 32 : 16,
               {.roundsToNearest = offers.shaderRoundingModeRTEFloat32 != 0,
                .preservesSpecialValues = offers.shaderSignedZeroInfNanPreserveFloat32 != 0});
  PipelineSource source{.spirv = spirv,
                        .constants = {{0, uint32_t(type)}, {1, dispatch.variant}},
                        .pushBytes = pushWords * wordBytes};
  for (uint32_t i = 0; i < dispatch.tensors.size(); ++i) source.bindings.push_back({i});
  return pipelines_.try_emplace(key, device_, source).first->second;
}

void Executor::record(const Dispatch& dispatch, const ulpine_call& call,
                      const std::vector<Buffer>& scratch) {
  std::array<uint32_t, pushWords> push{};
  std::vector<Range> ranges;
  for (const Tensor& tensor : dispatch.tensors) {
    const Size offset = tensor.first * tensor.elementBytes;
    const Size bytes = tensor.elements * tensor.elementBytes;
    const Range range = bytes == 0 ? placeholder_.range(0, bufferAlignment)
                        : tensor.isScratch
                            ? scratch[tensor.index].range(offset, bytes)
                            : call.operands[tensor.index].buffer->range(
                                  call.operands[tensor.index].offset + offset, bytes);
    // Bind whole words from an offset that suits every device, and tell the shader the remainder.
    const Size lead = range.offset % bufferAlignment;
    push[ranges.size()] = lead / tensor.elementBytes;
    ranges.push_back(
        {range.block, range.offset - lead, ceilDivide(lead + range.bytes, wordBytes) * wordBytes});
  }

  size_t word = mostBindings;
  push[word++] = dispatch.items;
  push[word++] = dispatch.lanes;
  for (const Size parameter : dispatch.parameters) push.at(word++) = parameter;
  for (uint32_t i = 0; i < call.scalar_count; ++i) {
    std::memcpy(&push.at(word++), &call.scalars[i], wordBytes);
  }
  const Size groups = ceilDivide(dispatch.items * dispatch.lanes, groupSize);
  stream_.dispatch(pipelineFor(dispatch, call), ranges, push, gridOf(groups, groupsPerAxis_));
}

void Executor::run(const ulpine_call& call) {
  const Plan plan = makePlan(call);
  requireCount(call.scalar_count, findOp(call.op).scalars, call, "scalars");
  requireOperands(call, plan.operands());
  std::vector<Buffer> scratch;
  scratch.reserve(plan.scratches().size());
  for (const Tensor& tensor : plan.scratches()) {
    scratch.push_back(allocator_.allocate(tensor.elements * tensor.elementBytes));
  }
  for (const Dispatch& dispatch : plan.dispatches()) record(dispatch, call, scratch);
}

}  // namespace ulpine::kernels::vulkan
