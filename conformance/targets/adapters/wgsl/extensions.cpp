#include "conformance/targets/adapters/wgsl/extensions.h"

#include <fmt/core.h>
#include <array>
#include <utility>

#include "conformance/data/errors.h"

namespace ulpine::wgsl {
namespace {

/// The specification's extensions, each with the feature under which wgpu offers it unasked, if
/// any.
const std::map<std::string_view, std::string> specified{
    {"clip_distances", ""},
    {"dual_source_blending", ""},
    {"f16", ""},
    {"primitive_index", ""},
    {"subgroup_size_control", ""},
    {"subgroups", "subgroup"},

    {"buffer_view", ""},
    {"fragment_depth", ""},
    {"immediate_address_space", "immediates"},
    {"linear_indexing", ""},
    {"packed_4x8_integer_dot_product", ""},
    {"pointer_composite_access", ""},
    {"readonly_and_readwrite_storage_textures", ""},
    {"subgroup_id", "subgroup"},
    {"subgroup_uniformity", "subgroup"},
    {"texture_and_sampler_let", ""},
    {"texture_formats_tier1", ""},
    {"uniform_buffer_standard_layout", ""},
    {"unrestricted_pointer_parameters", ""}};

/// Words of wgpu's, and what they show to be missing.
constexpr std::array<std::pair<const char*, const char*>, 9> symptoms{
    {{"which can't be passed into functions", "unrestricted_pointer_parameters"},
     {"identifier: `subgroupElect`", "subgroupElect"},
     {"unknown builtin: `global_invocation_index`", "linear_indexing"},
     {"unknown builtin: `workgroup_index`", "linear_indexing"},
     {"requirements for address space Uniform", "uniform_buffer_standard_layout"},
     {"type is too large", "a variable of more than 1 GiB"},
     {"Capabilities", "a capability"},
     {"not supported in the current environment", "an extension"},
     {"not yet supported", "a part of WGSL"}}};

bool accepts(Helper& helper, const std::string& directive) {
  try {
    helper.compile(directive);
    return true;
  } catch (const Rejected&) {
    return false;
  }
}

/// Whether the directive is to keep `name`. One that is nobody's stays, for wgpu to report.
bool keeps(Helper& helper, std::string_view keyword, std::string_view name) {
  const auto known = specified.find(name);
  if (known == specified.end() && !name.starts_with("chromium_") && !name.starts_with("wgpu_"))
    return true;
  if (accepts(helper, fmt::format("{} {};", keyword, name))) return true;
  if (known != specified.end() && helper.has(known->second)) return false;
  throw Unavailable(
      fmt::format("the kernel needs `{} {}`, which wgpu or the device lacks", keyword, name));
}

bool hasEmptyWorkgroup(const Source& source) {
  for (const Declaration& entry : source.declarations()) {
    if (!entry.attributes.contains("workgroup_size")) continue;
    for (const Tokens axis : splitAtCommas(entry.attributes.at("workgroup_size"))) {
      if (source.integer(axis) == 0) return true;
    }
  }
  return false;
}

}  // namespace

Edits resolveExtensions(const Source& source, Helper& helper) {
  Edits edits;
  for (const Tokens directive : source.directives()) {
    std::string kept;
    bool changed = false;
    for (const Tokens name : splitAtCommas(directive.subspan(1, directive.size() - 2))) {
      if (name.size() != 1) return {};  // A syntax error, which wgpu will report.
      const bool stays = keeps(helper, directive.front(), name.front());
      if (stays) kept += fmt::format("{} {};", directive.front(), name.front());
      changed = changed || !stays;
    }
    if (!changed) continue;
    for (const std::string_view token : directive)
      edits.push_back({token, std::exchange(kept, "")});
  }
  return edits;
}

std::string lackBehind(const Rejected& error, const Source& source) {
  const std::string_view message = error.what();
  // wgpu has a limit of its own on an axis, and the same words for it as for 0.
  if (message.find("Workgroup size is out of range") != std::string::npos)
    return hasEmptyWorkgroup(source) ? "" : "a larger workgroup";
  for (const auto& [words, lack] : symptoms) {
    if (message.find(words) != std::string::npos) return lack;
  }
  return "";
}

}  // namespace ulpine::wgsl
