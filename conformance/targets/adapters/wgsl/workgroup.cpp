#include "conformance/targets/adapters/wgsl/workgroup.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "conformance/targets/adapters/wgsl/layout.h"

namespace ulpine::wgsl {
namespace {

std::vector<const Declaration*> variablesOf(const Source& source, const Declaration& entry) {
  const auto used = source.usedBy(entry);
  std::vector<const Declaration*> variables;
  for (const Declaration& declared : source.declarations()) {
    if (!declared.space.empty() && declared.space.front() == "workgroup" &&
        used.contains(declared.name))
      variables.push_back(&declared);
  }
  return variables;
}

std::vector<Tokens> axesOf(const Declaration& entry) {
  return splitAtCommas(entry.attributes.at("workgroup_size"));
}

/// Statements that zero `place`. The invocations share the outermost array between them, and the
/// first takes what lies outside any. An atomic, or an override's array, cannot be assigned whole.
std::string zeroing(const Source& source, const std::string& place, Tokens type, int loops) {
  if (const Declaration* named = source.find(type.front())) {
    if (named->keyword != "struct") return zeroing(source, place, named->value, loops);
    std::string statements;
    for (const Declaration& member : membersOf(*named))
      statements += zeroing(source, fmt::format("{}.{}", place, member.name), member.type, loops);
    return statements;
  }
  const auto arguments = argumentsOf(type);
  if (type.front() == "array") {
    const std::string i = fmt::format("ulpine_i{}", loops);
    return fmt::format("for (var {0} = {1}; {0} < u32({2}); {0} += {3}) {{ {4} }}\n", i,
                       loops == 0 ? "ulpine_lane" : "0u", textOf(arguments.at(1)),
                       loops == 0 ? "ulpine_lanes" : "1u",
                       zeroing(source, place + '[' + i + ']', arguments[0], loops + 1));
  }
  const std::string store =
      type.front() == "atomic"
          ? fmt::format("atomicStore(&{}, {}());", place, textOf(arguments.at(0)))
          : fmt::format("{} = {}();", place, textOf(type));
  return loops == 0 ? fmt::format("if ulpine_lane == 0u {{ {} }}\n", store) : store;
}

/// How `entry` names its local_invocation_index, which it may take only once; or empty.
std::string laneIn(const Source& source, const Declaration& entry) {
  for (const auto& [name, builtIn] : source.builtInsOf(entry)) {
    if (builtIn == "local_invocation_index") return name;
  }
  return "";
}

}  // namespace

Edits zeroWorkgroupMemory(const Source& source, const Declaration& entry) {
  std::string statements, lanes = "1u", lane = laneIn(source, entry);
  for (const Declaration* variable : variablesOf(source, entry))
    statements += zeroing(source, std::string(variable->name), variable->type, 0);
  if (statements.empty()) return {};
  for (const Tokens axis : axesOf(entry)) lanes += fmt::format(" * u32({})", textOf(axis));

  Edits edits;
  if (lane.empty()) {
    lane = "ulpine_lane";
    edits.push_back({entry.type.front(), "(@builtin(local_invocation_index) ulpine_lane: u32, "});
  }
  edits.push_back({entry.body.front(), fmt::format("{{ ulpine_zero({}); ", lane)});
  edits.push_back({source.end(), fmt::format("fn ulpine_zero(ulpine_lane: u32) {{\n"
                                             "let ulpine_lanes = {};\n{}workgroupBarrier();\n}}\n",
                                             lanes, statements)});
  return edits;
}

WorkgroupGauge::WorkgroupGauge(const Source& source, const Declaration& entry)
    : source_(source),
      variables_(variablesOf(source, entry)),
      expressions_(axesOf(entry)),
      axes_(expressions_.size()) {
  for (const Declaration* variable : variables_) {
    layoutOf(source, variable->type, [&](Tokens expression) {
      expressions_.push_back(expression);
      return 1;
    });
  }
}

Edits WorkgroupGauge::edits(std::uint32_t binding) const {
  std::string stores;
  for (std::size_t i = 0; i < expressions_.size(); ++i)
    stores += fmt::format("ulpine_gauged[{}] = u32({});\n", i, textOf(expressions_[i]));
  return {
      {source_.end(),
       fmt::format("@group(0) @binding({}) var<storage, read_write> ulpine_gauged: array<u32>;\n"
                   "@compute @workgroup_size(1) fn {}() {{\n{}}}\n",
                   binding, entryName, stores)}};
}

std::array<std::uint64_t, 3> WorkgroupGauge::size(std::span<const std::uint32_t> words) const {
  std::array<std::uint64_t, 3> size{1, 1, 1};
  std::ranges::copy(words.first(axes_), size.begin());
  return size;
}

// WebGPU rounds each variable up to 16 bytes. The layouts ask in the same order as they first did.
double WorkgroupGauge::bytes(std::span<const std::uint32_t> words) const {
  double total = 0;
  std::size_t next = axes_;
  for (const Declaration* variable : variables_) {
    const auto layout = layoutOf(source_, variable->type, [&](Tokens) { return words[next++]; });
    if (layout) total += std::ceil(double(layout->size) / 16) * 16;
  }
  return total;
}

}  // namespace ulpine::wgsl
