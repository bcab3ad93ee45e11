#include "conformance/targets/adapters/opencl/parameters.h"

#include <fmt/core.h>
#include <algorithm>
#include <optional>
#include <set>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/launch.h"

namespace ulpine::opencl {
namespace {

/// A built-in scalar or vector type, or what a pointer to one points at.
struct Builtin {
  /// In a manifest's terms.
  std::string scalar;
  std::size_t lanes;
};

std::optional<Builtin> builtinOf(const std::string& type) {
  static const std::map<std::string, std::string> scalars{
      {"char", "i8"},  {"uchar", "u8"},  {"short", "i16"}, {"ushort", "u16"},
      {"int", "i32"},  {"uint", "u32"},  {"long", "i64"},  {"ulong", "u64"},
      {"half", "f16"}, {"float", "f32"}, {"double", "f64"}};
  const std::string bare = type.substr(0, type.find('*'));
  for (const std::size_t lanes : {1, 2, 3, 4, 8, 16}) {
    for (const auto& [name, scalar] : scalars) {
      if (bare == (lanes == 1 ? name : name + std::to_string(lanes))) return Builtin{scalar, lanes};
    }
  }
  return std::nullopt;
}

Parameter parameterOf(cl_kernel handle, cl_uint index) {
  const auto get = ULPINE_CL(clGetKernelArgInfo);
  const auto space =
      query<cl_kernel_arg_address_qualifier>(get, handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto qualifiers =
      query<cl_kernel_arg_type_qualifier>(get, handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {query<std::string>(get, handle, index, CL_KERNEL_ARG_NAME),
          query<std::string>(get, handle, index, CL_KERNEL_ARG_TYPE_NAME), space,
          space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0};
}

std::string valueMismatch(const Parameter& parameter, const std::vector<Value>& values) {
  const auto builtin = builtinOf(parameter.type);
  if (!builtin) return "";  // The driver checks the size of a struct or a typedef.
  for (const Value& value : values) {
    if (!fits(value, builtin->scalar))
      return fmt::format("takes {}, not {}", builtin->scalar, value.typeName());
  }
  const std::size_t count = builtin->lanes == 3 ? 4 : builtin->lanes;
  return values.size() == count ? "" : fmt::format("takes {} values, not {}", count, values.size());
}

/// What is wrong with passing `argument`, or nothing.
std::string mismatch(const Parameter& parameter, const Argument& argument,
                     const KernelSpec& kernel) {
  using enum Argument::Kind;
  const std::string& type = parameter.type;
  if (type == "sampler_t" || type.starts_with("image1d_") || type.starts_with("image2d_") ||
      type.starts_with("image3d_"))
    return "is an image or a sampler, which a manifest cannot give";
  if (parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    return argument.kind == local ? "" : "takes local memory, as in \"local 4 * 256\"";
  if (parameter.byValue()) {
    if (argument.kind == value || argument.kind == packed)
      return valueMismatch(parameter, argument.values);
    return "takes a value, as in \"u32 cols\"";
  }
  if (argument.kind == value || argument.kind == local)
    return "takes an operand, a scratch buffer, a list of values or \"null\"";
  const auto builtin = builtinOf(parameter.type);
  return builtin && argument.kind == buffer
             ? elementMismatch(kernel, argument.name, builtin->scalar)
             : "";
}

}  // namespace

std::string Parameter::describe() const {
  const char* prefix = space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global "
                       : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant "
                       : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local "
                                                                 : "";
  return fmt::format("`{}{} {}`", prefix, type, name);
}

std::vector<Parameter> checkedParameters(cl_kernel handle, const KernelSpec& kernel,
                                         const Pass& pass) {
  std::vector<Parameter> parameters;
  std::string signature;
  const auto count = query<cl_uint>(ULPINE_CL(clGetKernelInfo), handle, CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i)
    signature += (i == 0 ? "" : ", ") + parameters.emplace_back(parameterOf(handle, i)).describe();
  if (count != pass.args.size()) {
    throw InputError(fmt::format("{}: {} gives {} arguments, but the kernel takes {}: {}",
                                 pass.where("args"),
                                 pass.has("args") ? "`args`" : "without `args`, the convention",
                                 pass.args.size(), count, signature));
  }
  std::set<std::string> writable;
  for (std::size_t i = 0; i < count; ++i) {
    const Argument& argument = pass.args[i];
    if (const std::string why = mismatch(parameters[i], argument, kernel); !why.empty()) {
      throw InputError(fmt::format("{}: argument {} of `args`, {}, {}", argument.where, i + 1,
                                   parameters[i].describe(), why));
    }
    if (!parameters[i].readOnly) writable.insert(argument.name);
  }
  requireWritableOutputs(kernel, writable, pass.where("args"));
  return parameters;
}

}  // namespace ulpine::opencl
