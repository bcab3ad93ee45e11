#include "kernels/vulkan/executor.h"

#include <algorithm>

#include "kernels/vulkan/runtime/error.h"
#include "kernels/vulkan/runtime/matrix_products.h"
#include "kernels/vulkan/shaders.h"

namespace ulpine::kernels::vulkan {
namespace {

/// The side of the largest product that gemm_cooperative.comp can use; 0 if there is none.
uint32_t matrixSideOf(const Device& device) {
  constexpr uint32_t f16 = 0, f32 = 1, subgroup = 3, sharedBytes = 32768;
  const Features& features = device.features();
  if (!features.extended.contains("cooperativeMatrix") ||
      !features.extended.contains("computeFullSubgroups") || !features.v12.shaderFloat16 ||
      device.limits().maxComputeSharedMemorySize < sharedBytes)
    return 0;
  uint32_t side = 0;
  for (const MatrixProduct& one : matrixProductsOf(device.adapter())) {
    const bool isCube = one.m == one.n && one.n == one.k && (one.m == 16 || one.m == 8);
    if (isCube && one.scope == subgroup && one.aType == f16 && one.bType == f16 &&
        one.cType == f32 && one.resultType == f32)
      side = std::max(side, one.m);
  }
  return side;
}

PlanLimits limitsOf(const Device& device) {
  return {
      device.limits().maxStorageBufferRange, device.limits().maxPerStageDescriptorStorageBuffers,
      device.adapter().properties11.maxMemoryAllocationSize,
      device.adapter().properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU, matrixSideOf(device)};
}

void requireOperands(const ulpine_call& call, const std::vector<Tensor>& tensors) {
  requireCount(call.operand_count, tensors.size(), call.op, "operands");
  for (const Tensor& tensor : tensors) {
    const ulpine_region& region = call.operands[tensor.index];
    requireCount(region.bytes, tensor.elements * tensor.elementBytes, call.op,
                 "bytes in operand " + std::to_string(tensor.index));
    if (region.bytes == 0) continue;
    Plan::requireValid(rangeOf(region).offset % tensor.elementBytes == 0,
                       "an operand's offset must be a multiple of its element's size");
  }
}

}  // namespace

Range rangeOf(const ulpine_region& region) {
  if (!region.buffer) throw Error(ULPINE_INVALID, "a region has no buffer");
  return region.buffer->range(region.offset, region.bytes);
}

Executor::Executor(const std::string& selector)
    : device_(selectAdapter(selector), cooperates() ? Enable::everything : Enable::numberFormats),
      planLimits_(planLimitsOf(limitsOf(device_))),
      groupsPerAxis_(groupsPerAxisOf(device_.limits().maxComputeWorkGroupCount[0])),
      allocator_(device_),
      placeholder_(allocator_.allocate(bufferAlignment)),
      stream_(device_) {}

Storage Executor::typeOf(const ulpine_call& call) const {
  const Storage type = storageNamed(call.type);
  Plan::requireSupported(type == Storage::f32 || device_.has16BitStorage(),
                         "the device lacks storageBuffer16BitAccess");
  return type;
}

Plan Executor::makePlan(const ulpine_call& call) const {
  return planOf(call.op, {call.sizes, call.size_count}, typeOf(call), planLimits_);
}

Claim Executor::supports(const ulpine_call& call) const {
  const Claim claim = claimOf(call.op, typeOf(call), planLimits_);
  if (call.size_count > 0) makePlan(call);
  return claim;
}

const Pipeline& Executor::pipelineFor(const Dispatch& dispatch, const ulpine_call& call) {
  const char* shader = dispatch.shader ? dispatch.shader : call.op;
  const Storage type = typeOf(call);
  const auto key = std::make_tuple(std::string(shader), type, dispatch.variant);
  if (const auto found = pipelines_.find(key); found != pipelines_.end()) return found->second;

  const auto& offers = adapter().properties12;
  const std::vector<uint32_t> spirv =
      spirvFor(shader, bitsOf(type),
               {.roundsToNearest = offers.shaderRoundingModeRTEFloat32 != 0,
                .preservesSpecialValues = offers.shaderSignedZeroInfNanPreserveFloat32 != 0});
  PipelineSource source{.spirv = spirv,
                        .constants = {{0, uint32_t(type)}, {1, dispatch.variant}},
                        .pushBytes = pushWords * wordBytes,
                        .subgroups = {.full = planLimits_.matrixSide != 0}};
  for (uint32_t i = 0; i < dispatch.tensors.size(); ++i) source.bindings.push_back({i});
  return pipelines_.try_emplace(key, device_, source).first->second;
}

void Executor::record(const Dispatch& dispatch, const ulpine_call& call,
                      const std::vector<Buffer>& scratch) {
  std::array<uint32_t, mostBindings> starts{};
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
    starts[ranges.size()] = lead / tensor.elementBytes;
    ranges.push_back(
        {range.block, range.offset - lead, ceilDivide(lead + range.bytes, wordBytes) * wordBytes});
  }
  stream_.dispatch(pipelineFor(dispatch, call), ranges,
                   pushOf(dispatch, starts, {call.scalars, call.scalar_count}),
                   gridOf(dispatch, groupsPerAxis_));
}

void Executor::run(const ulpine_call& call) {
  const Plan plan = makePlan(call);
  requireCount(call.scalar_count, findOp(call.op).scalars, call.op, "scalars");
  requireOperands(call, plan.operands());
  std::vector<Buffer> scratch;
  scratch.reserve(plan.scratches().size());
  for (const Tensor& tensor : plan.scratches()) {
    scratch.push_back(allocator_.allocate(tensor.elements * tensor.elementBytes));
  }
  for (const Dispatch& dispatch : plan.dispatches()) record(dispatch, call, scratch);
}

}  // namespace ulpine::kernels::vulkan
