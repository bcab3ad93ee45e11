// The signature of a WGSL compute shader, from the declarations that its engine reads too.
#include <algorithm>

#include "conformance/targets/adapters/draft/signature.h"
#include "conformance/targets/adapters/wgsl/layout.h"

namespace ulpine::draft {
namespace {

using wgsl::Declaration, wgsl::Source;

/// More than anyone would list by hand.
constexpr std::size_t mostPaddedBytes = 1024;

bool has(wgsl::Tokens tokens, std::initializer_list<std::string_view> sequence) {
  return !std::ranges::search(tokens, sequence).empty();
}

/// The variable's numbers, with the padding between them that a manifest has to list.
std::vector<Parameter> valuesOf(const Declaration& variable, const wgsl::Layout& layout) {
  std::vector<Parameter> values;
  std::size_t end = 0;
  const auto add = [&](Parameter::Kind kind, const std::string& name, std::string_view type) {
    values.push_back({kind, {name}, std::string(type)});
    end += type.ends_with("16") ? 2 : type.ends_with("32") ? 4 : 8;
  };
  for (const auto& [offset, scalar, path] : layout.fields) {
    while (end < std::min(offset, mostPaddedBytes))
      add(Parameter::Kind::padding, "padding", (end | (offset - end)) % 4 == 0 ? "u32" : "u16");
    add(Parameter::Kind::value,
        path.starts_with('.') ? path.substr(1) : std::string(variable.name) + path, scalar);
  }
  return values;
}

/// How many numbers make up an element of an array of vectors.
std::size_t lanesOf(const wgsl::Layout& layout) {
  const auto inFirst = [&](const wgsl::Field& field) { return field.offset < layout.size; };
  return layout.unbounded ? std::ranges::count_if(layout.fields, inFirst) : 1;
}

Parameter bindingOf(const Declaration& variable, const std::optional<wgsl::Layout>& layout,
                    std::size_t number) {
  Parameter parameter{.kind = Parameter::Kind::buffer,
                      .names = {std::string(variable.name)},
                      .key = std::to_string(number)};
  const bool writable = has(variable.space, {"read_write"});
  if (!writable) parameter.access = Parameter::Access::reads;
  if (!layout || layout->fields.empty()) return parameter;
  parameter.type = layout->fields.front().scalar;
  parameter.lanes = lanesOf(*layout);
  if (writable || layout->unbounded) return parameter;
  parameter.kind = Parameter::Kind::block;
  parameter.fields = valuesOf(variable, *layout);
  return parameter;
}

/// Whether the function reads this component of a built-in argument.
bool reads(const Declaration& function, std::string_view builtIn, std::size_t axis) {
  const auto found =
      std::ranges::search(function.type, std::array<std::string_view, 2>{builtIn, ")"});
  return found.end() != function.type.end() &&
         has(function.body, {*found.end(), ".", std::string_view("xyz").substr(axis, 1)});
}

/// An `override` counts as its default.
std::uint64_t localSizeOf(const Source& source, wgsl::Tokens expression) {
  const Declaration* named = expression.size() == 1 ? source.find(expression[0]) : nullptr;
  return source.integer(named ? named->value : expression).value_or(1);
}

}  // namespace

Signature readWgsl(const Request& request) {
  const Source source({request.source});
  const Declaration& entry = source.entry(request.entry);
  Signature signature{
      .language = Signature::Language::wgsl,
      .entry = std::string(entry.name),
      .hasLoops = source.mentions("for") || source.mentions("while") || source.mentions("loop"),
      .countsGroups = has(entry.type, {"num_workgroups"})};
  const auto sizes = entry.attributes.contains("workgroup_size")
                         ? wgsl::splitAtCommas(entry.attributes.at("workgroup_size"))
                         : std::vector<wgsl::Tokens>();
  for (std::size_t i = 0; i < 3; ++i) {
    if (i < sizes.size()) signature.localSize[i] = localSizeOf(source, sizes[i]);
    signature.axes[i].byInvocation = reads(entry, "global_invocation_id", i);
    signature.axes[i].byGroup = reads(entry, "workgroup_id", i);
  }
  const auto used = source.usedBy(entry);
  for (const Declaration& variable : source.declarations()) {
    if (variable.keyword != "var" || !used.contains(variable.name)) continue;
    const auto layout = layoutOf(source, variable.type);
    if (layout && has(variable.space, {"immediate"})) signature.push = valuesOf(variable, *layout);
    if (!variable.attributes.contains("binding")) continue;
    if (const auto number = source.integer(variable.attributes.at("binding")))
      signature.parameters.push_back(bindingOf(variable, layout, *number));
  }
  return signature;
}

}  // namespace ulpine::draft
