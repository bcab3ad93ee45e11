#include "conformance/adapters/launch.h"

#include <fmt/core.h>

#include "conformance/errors.h"

namespace ulpine {
namespace {

void refuseSubgroupSize(const Expression& expression) {
  if (!expression.uses("subgroup_size")) return;
  throw InputError(expression.where() + ": subgroup_size is known for Vulkan shaders only");
}

void refuseSubgroupSize(const Value& value) { refuseSubgroupSize(value.expression); }

void refuseSubgroupSize(const Argument& argument) {
  for (const Value& value : argument.values) refuseSubgroupSize(value);
}

}  // namespace

Axes axesOf(const std::vector<Expression>& axes, const Variables& variables, double least) {
  Axes counts{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i)
    counts.at(i) = std::uint64_t(axes[i].whole(variables, least, UINT32_MAX));
  return counts;
}

void requireLaunch(const Pass& pass) {
  if (pass.groups.empty())
    throw InputError(pass.where() + ": `groups` is missing, as in groups = [\"ceil(n / 64)\"]");
  for (const Expression& axis : pass.groups) refuseSubgroupSize(axis);
  for (const Expression& axis : pass.local) refuseSubgroupSize(axis);
  for (const Value& value : pass.push) refuseSubgroupSize(value);
  for (const Argument& argument : pass.args) refuseSubgroupSize(argument);
  for (const auto& [number, argument] : pass.bindings) refuseSubgroupSize(argument);
  for (const auto& [name, value] : pass.constants) refuseSubgroupSize(value);
}

std::string elementMismatch(const KernelSpec& kernel, const std::string& buffer,
                            const std::string& scalar) {
  if (!scalar.starts_with('f') || kernel.scratch.contains(buffer)) return "";
  const Type type =
      kernel.op->operands[kernel.op->operandIndex(buffer)].fixedType.value_or(kernel.type);
  if (nameOf(type) == scalar) return "";
  return fmt::format("holds {}, but '{}' is {}", scalar, buffer, nameOf(type));
}

void requireWritableOutputs(const KernelSpec& kernel, const std::set<std::string>& writable,
                            const std::string& where) {
  if (kernel.passes.size() > 1) return;
  for (const Operand& operand : kernel.op->operands) {
    if (!operand.isWritten() || writable.contains(operand.name)) continue;
    const auto overwritten = kernel.inPlace.find(operand.name);
    if (overwritten != kernel.inPlace.end() && writable.contains(overwritten->second)) continue;
    throw InputError(fmt::format("{}: '{}' is an output of {}, but the kernel has it read-only",
                                 where, operand.name, kernel.op->name));
  }
}

}  // namespace ulpine
