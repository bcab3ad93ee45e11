#include "conformance/targets/adapters/shader/needs.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/adapters/shader/abilities.h"
#include "conformance/targets/adapters/shader/capabilities.h"
#include "conformance/targets/adapters/shader/validation.h"

namespace ulpine::shader {
namespace {

using kernels::vulkan::Device;

/// The execution modes that take the width of a float. Each has a property for each width.
const std::map<std::uint32_t, std::string> floatControls{
    {spv::ExecutionModeDenormPreserve, "DenormPreserve"},
    {spv::ExecutionModeDenormFlushToZero, "DenormFlushToZero"},
    {spv::ExecutionModeSignedZeroInfNanPreserve, "SignedZeroInfNanPreserve"},
    {spv::ExecutionModeRoundingModeRTE, "RoundingModeRTE"},
    {spv::ExecutionModeRoundingModeRTZ, "RoundingModeRTZ"}};

bool isAtomic(spv::Op op) {
  return (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

/// Keeps the first need that the device does not meet.
class Audit {
 public:
  Audit(const Module& module, Id function, const Device& device)
      : module_(module), function_(function), device_(device), abilities_(abilitiesOf(device)) {}

  std::string unmet() && {
    constexpr std::uint32_t spirv16 = 0x10600;
    if (module_.version >= spirv16 && device_.adapter().properties.apiVersion < VK_API_VERSION_1_3)
      lack("Vulkan 1.3");
    // A mode or an instruction names the very feature, where its capability names several.
    for (const Instruction& instruction : module_.instructions) checkUse(instruction);
    for (const Instruction& instruction : module_.instructions) checkDeclaration(instruction);
    const auto& properties = device_.adapter().properties12;
    checkIndependence("Denorm", properties.denormBehaviorIndependence,
                      "denormBehaviorIndependence");
    checkIndependence("Rounding", properties.roundingModeIndependence, "roundingModeIndependence");
    checkLayouts();
    return unmet_;
  }

 private:
  void lack(const std::string& what, const char* why = "the device lacks") {
    if (unmet_.empty()) unmet_ = fmt::format("the kernel needs {}, which {}", what, why);
  }

  void need(const std::string& what, const std::optional<AnyOf>& abilities) {
    if (!abilities) return lack(what, "ulpine cannot enable");
    const auto offered = [&](const std::string& name) { return abilities_.contains(name); };
    if (!abilities->empty() && std::ranges::none_of(*abilities, offered))
      lack(fmt::format("{} ({})", what, abilities->front()));
  }

  void checkDeclaration(const Instruction& declared) {
    if (declared.op == spv::OpCapability) {
      const std::uint32_t capability = declared.operands[0];
      need("the capability " + simulator::nameOfCapability(capability),
           needsOfCapability(capability));
    } else if (declared.op == spv::OpExtension) {
      need(declared.text(0), needsOfExtension(declared.text(0)));
    }
  }

  void checkUse(const Instruction& use) {
    const Words& operands = use.operands;
    if (use.op == spv::OpExecutionMode || use.op == spv::OpExecutionModeId) {
      if (operands[0] == function_) checkMode(operands);
    } else if (use.op == spv::OpVariable) {
      if (operands[0] == spv::StorageClassWorkgroup && operands.size() > 1)
        need("initialised shared memory", AnyOf{"shaderZeroInitializeWorkgroupMemory"});
    } else if (use.op == spv::OpGroupNonUniformRotateKHR && operands.size() > 3) {
      need("a clustered rotation", AnyOf{"shaderSubgroupRotateClustered"});
    } else if (use.op == spv::OpReadClockKHR) {
      const bool wide = integerOf(module_, operands[0], {}) == spv::ScopeDevice;
      need("a clock", AnyOf{wide ? "shaderDeviceClock" : "shaderSubgroupClock"});
    } else if (isAtomic(use.op)) {
      checkAtomic(use);
    }
  }

  /// `operands` are the entry point, the mode and its values.
  void checkMode(const Words& operands) {
    if (operands[1] == spv::ExecutionModeLocalSizeId)
      need("the execution mode LocalSizeId", AnyOf{"maintenance4"});
    if (!floatControls.contains(operands[1]) || operands.size() < 3) return;
    const std::string& mode = floatControls.at(operands[1]);
    need("the execution mode " + mode, AnyOf{fmt::format("shader{}Float{}", mode, operands[2])});
    floatModes_.emplace_back(mode, operands[2]);
  }

  void checkAtomic(const Instruction& atomic) {
    const Instruction& pointer = module_.definitionOf(module_.definitionOf(atomic.ids[0]).type);
    if (pointer.op != spv::OpTypePointer || pointer.operands[0] == spv::StorageClassImage) return;
    const Instruction& number = module_.definitionOf(pointer.ids[0]);
    const char* memory = pointer.operands[0] == spv::StorageClassWorkgroup ? "Shared" : "Buffer";
    if (number.op == spv::OpTypeInt && number.operands[0] == 64)
      need("an atomic", AnyOf{fmt::format("shader{}Int64Atomics", memory)});
    if (number.op != spv::OpTypeFloat) return;
    const char* kind = atomic.op == spv::OpAtomicFAddEXT ? "AtomicAdd"
                       : atomic.op > spv::OpAtomicXor    ? "AtomicMinMax"
                                                         : "Atomics";
    need("an atomic", AnyOf{fmt::format("shader{}Float{}{}", memory, number.operands[0], kind)});
  }

  /// Whether floats of different widths may have different modes of one `family`.
  void checkIndependence(const char* family, VkShaderFloatControlsIndependence independence,
                         const std::string& property) {
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return;
    std::set<std::string> tied;
    for (const auto& [mode, width] : floatModes_) {
      const bool free = width == 32 && independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
      if (mode.starts_with(family) && !free) tied.insert(mode);
    }
    if (tied.size() > 1)
      lack(fmt::format("{} beside {} ({})", *tied.begin(), *tied.rbegin(), property));
  }

  /// A module was validated with every layout allowed. This asks whether that made a difference.
  void checkLayouts() {
    const auto check = [&](const std::string& feature, Layouts without) {
      if (!unmet_.empty() || abilities_.contains(feature)) return;
      if (needsMoreThan(without, module_)) lack("a scalar layout (" + feature + ")");
    };
    check("scalarBlockLayout", {.scalar = false});
    if (abilities_.contains("workgroupMemoryExplicitLayout"))
      check("workgroupMemoryExplicitLayoutScalarBlockLayout", {.scalarInWorkgroup = false});
  }

  const Module& module_;
  Id function_;
  const Device& device_;
  Abilities abilities_;
  std::vector<std::pair<std::string, std::uint32_t>> floatModes_;  // With their widths.
  std::string unmet_;
};

}  // namespace

std::string missingFeature(const Module& module, Id function, const Device& device) {
  return Audit(module, function, device).unmet();
}

std::string exceededLimit(const Interface& interface, const Device& device) {
  const VkPhysicalDeviceLimits& limits = device.limits();
  const auto [x, y, z] = limits.maxComputeWorkGroupSize;
  return firstOf(
      {pastWorkgroupLimit(interface.localSize, {x, y, z}, limits.maxComputeWorkGroupInvocations),
       pastLimit(interface.sharedBytes, "bytes of shared memory",
                 limits.maxComputeSharedMemorySize)});
}

}  // namespace ulpine::shader
