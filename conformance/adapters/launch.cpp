#include "conformance/adapters/launch.h"

#include <fmt/core.h>

#include "conformance/errors.h"

namespace ulpine {
namespace {

void refuseIn(const Expression& expression) {
  if (!expression.uses("subgroup_size")) return;
  throw InputError(expression.where() + ": subgroup_size is known for Vulkan shaders only");
}

void refuseIn(const Value& value) { refuseIn(value.expression); }

void refuseIn(const Argument& argument) {
  for (const Value& value : argument.values) refuseIn(value);
}

}  // namespace

Axes axesOf(const std::vector<Expression>& axes, const Variables& variables, double least) {
  Axes counts{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i)
    counts.at(i) = std::uint32_t(axes[i].whole(variables, least, UINT32_MAX));
  return counts;
}

Axes groupsOf(const Pass& pass, const Variables& variables, const Axes& most) {
  for (std::size_t axis = 0; axis < pass.groups.size(); ++axis) {
    const double count = pass.groups[axis].whole(variables, 0, 0x1p53);
    if (count <= most.at(axis)) continue;
    throw KernelFault(fmt::format("asks for {} workgroups along {}, and the device allows {}",
                                  count, "xyz"[axis], most[axis]));
  }
  return axesOf(pass.groups, variables, 0);
}

void requireGroups(const Pass& pass) {
  if (pass.groups.empty())
    throw InputError(pass.where() + ": `groups` is missing, as in groups = [\"ceil(n / 64)\"]");
}

void refuseSubgroupSize(const Pass& pass) {
  for (const Expression& axis : pass.groups) refuseIn(axis);
  for (const Expression& axis : pass.local) refuseIn(axis);
  for (const Value& value : pass.push) refuseIn(value);
  for (const Argument& argument : pass.args) refuseIn(argument);
  for (const auto& [number, argument] : pass.bindings) refuseIn(argument);
  for (const auto& [name, value] : pass.constants) refuseIn(value);
}

bool fits(const Value& value, std::string_view scalar) {
  return (value.kind == Value::Kind::floating) == scalar.starts_with('f') &&
         value.typeName().substr(1) == scalar.substr(1);
}

bool canHold(std::string_view scalar, Type type) {
  if (scalar.starts_with('f')) return scalar == nameOf(type);
  return !scalar.ends_with("16") || bytesOf(type) == 2;
}

std::string elementMismatch(const KernelSpec& kernel, const std::string& buffer,
                            std::string_view scalar) {
  if (kernel.scratch.contains(buffer)) return "";
  const Type type =
      kernel.op->operands[kernel.op->operandIndex(buffer)].fixedType.value_or(kernel.type);
  if (canHold(scalar, type)) return "";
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

std::size_t selectDevice(std::string_view api, const std::vector<std::string>& devices,
                         const std::string& selector) {
  std::string known;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (selector.empty() || selector == std::to_string(i)) return i;
    known += fmt::format("\n  {}  {}", i, devices[i]);
  }
  throw InputError(fmt::format("{} has no device '{}'; it has:{}", api, selector, known));
}

}  // namespace ulpine
