#include "conformance/targets/adapters/draft/index_tracer.h"

#include <fmt/core.h>

namespace ulpine::draft {
namespace {

using namespace shader;

/// What is known of a value, or of what a pointer points to. At most one of the first four is set.
struct Origin {
  std::optional<spv::BuiltIn> ids;   ///< A whole vector of IDs.
  std::optional<std::size_t> axis;   ///< An index that grows by `step` with each workgroup.
  std::optional<std::string> block;  ///< A whole block of values, by its key.
  std::string text;                  ///< An expression that is the same for every invocation.
  std::uint64_t step = 0;            ///< Also a constant's value.
};

class Tracer {
 public:
  Tracer(const Module& module, const Interface& interface, Signature& signature)
      : module_(module), interface_(interface), signature_(signature) {}

  void trace() {
    for (const Instruction& global : module_.instructions) {
      if (global.op == spv::OpFunction) break;
      if (global.result != 0) known_[global.result] = originOfGlobal(global);
    }
    for (const Instruction* instruction : module_.reachableFrom(interface_.function)) {
      const std::vector<Id>& ids = instruction->ids;
      // Only a variable's first value counts, which for a loop's counter is where it starts.
      if (instruction->op == spv::OpStore) known_.emplace(ids[0], of(ids[1]));
      if (instruction->op == spv::OpReturnValue) known_[functionAround(instruction)] = of(ids[0]);
      if (instruction->op == spv::OpFunctionCall) callees_[instruction->result] = ids[0];
      if (instruction->op >= spv::OpUGreaterThan && instruction->op <= spv::OpSLessThanEqual) {
        compare(of(ids[0]), of(ids[1]));
        compare(of(ids[1]), of(ids[0]));
      }
      if (instruction->result != 0 && instruction->op != spv::OpVariable)
        known_[instruction->result] = originOf(*instruction);
    }
  }

 private:
  /// A call has the origin of what its function returns, which is traced after it.
  Origin of(Id id) const {
    if (callees_.contains(id)) id = callees_.at(id);
    return known_.contains(id) ? known_.at(id) : Origin();
  }

  static Id functionAround(const Instruction* instruction) {
    while (instruction->op != spv::OpFunction) --instruction;
    return instruction->result;
  }

  static Origin constant(std::uint64_t value) {
    return {.text = std::to_string(value), .step = value};
  }

  Origin originOfGlobal(const Instruction& global) const {
    if (const auto builtIn = module_.decoration(global.result, spv::DecorationBuiltIn))
      return {.ids = spv::BuiltIn(*builtIn)};
    if (const auto value = integerOf(module_, global.result, {})) return constant(*value);
    if (global.op == spv::OpVariable && global.operands[0] == spv::StorageClassPushConstant)
      return {.block = ""};
    if (const auto binding = module_.decoration(global.result, spv::DecorationBinding))
      return {.block = std::to_string(*binding)};
    return {};
  }

  Origin originOf(const Instruction& instruction) {
    const std::vector<Id>& ids = instruction.ids;
    switch (instruction.op) {
      case spv::OpLoad:
      case spv::OpBitcast:
      case spv::OpUConvert:
      case spv::OpSConvert:
      case spv::OpVectorShuffle:
      case spv::OpPhi: return of(ids[0]);
      case spv::OpCompositeExtract: return component(of(ids[0]), instruction.operands[1]);
      case spv::OpAccessChain:
        if (ids.size() < 2) return of(ids[0]);
        return of(ids[0]).block ? member(ids) : component(of(ids[0]), of(ids[1]).step);
      case spv::OpArrayLength: return {.text = '{' + of(ids[0]).block.value_or("") + '}'};
      case spv::OpIAdd: return sum(of(ids[0]), of(ids[1]));
      case spv::OpIMul: return product(of(ids[0]), of(ids[1]));
      case spv::OpUDiv:
      case spv::OpSDiv: return joined("floor({} / {})", of(ids[0]), of(ids[1]));
      case spv::OpShiftRightLogical: return joined("floor({} / 2^{})", of(ids[0]), of(ids[1]));
      default: return {};
    }
  }

  Origin component(const Origin& vector, std::size_t axis) {
    if (!vector.ids || axis > 2) return {};
    const std::uint64_t localSize = interface_.localSize[axis];
    switch (*vector.ids) {
      case spv::BuiltInGlobalInvocationId:
        signature_.axes[axis].byInvocation = true;
        return {.axis = axis, .step = localSize};
      case spv::BuiltInWorkgroupId:
        signature_.axes[axis].byGroup = true;
        return {.axis = axis, .step = 1};
      case spv::BuiltInNumWorkgroups: signature_.countsGroups = true; return {};
      case spv::BuiltInWorkgroupSize: return constant(localSize);
      default: return {};
    }
  }

  /// `chain` is a block, one of its members and perhaps a component of that.
  Origin member(const std::vector<Id>& chain) const {
    const Instruction& pointer = module_.definitionOf(module_.definitionOf(chain[0]).type);
    // naga wraps a variable in a block of its own, and steps into that first.
    const Instruction& block = module_.definitionOf(pointer.ids[0]);
    if (chain.size() == 2 && block.ids.size() == 1 &&
        module_.definitionOf(block.ids[0]).op == spv::OpTypeStruct)
      return of(chain[0]);
    const auto offset =
        module_.decoration(pointer.ids[0], of(chain[1]).step, spv::DecorationOffset);
    if (!offset || (chain.size() > 2 && of(chain[2]).text.empty())) return {};
    const std::size_t lane = chain.size() > 2 ? of(chain[2]).step : 0;
    return {.text = '{' + fieldKey(*of(chain[0]).block, *offset + 4 * lane) + '}'};
  }

  static Origin joined(std::string_view form, const Origin& left, const Origin& right) {
    if (left.text.empty() || right.text.empty()) return {};
    return {.text = fmt::format(fmt::runtime(form), left.text, right.text)};
  }

  static Origin sum(const Origin& left, const Origin& right) {
    return left.axis ? left : right.axis ? right : joined("({} + {})", left, right);
  }

  static Origin product(const Origin& left, const Origin& right) {
    if (!left.axis && !right.axis) return joined("({} * {})", left, right);
    if ((left.axis && right.axis) || left.step * right.step == 0) return {};
    return {.axis = left.axis ? left.axis : right.axis, .step = left.step * right.step};
  }

  void compare(const Origin& index, const Origin& limit) {
    if (!index.axis || limit.text.find('{') == std::string::npos) return;
    Axis& axis = signature_.axes[*index.axis];
    if (!axis.extent.empty()) return;
    axis.extent = limit.text;
    axis.step = index.step;
  }

  const Module& module_;
  const Interface& interface_;
  Signature& signature_;
  std::map<Id, Origin> known_;
  std::map<Id, Id> callees_;
};

}  // namespace

void traceIndices(const Module& module, const Interface& interface, Signature& signature) {
  Tracer(module, interface, signature).trace();
}

}  // namespace ulpine::draft
