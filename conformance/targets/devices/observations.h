// What a simulated device sees of a call, beyond its outputs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ulpine::simulator {

/// One invocation's part in a finding.
struct Event {
  /// "writes"
  std::string action;
  /// Counted along x, then y, then z. Either is unset where the simulator cannot tell.
  std::optional<std::uint64_t> workgroup, invocation;
  /// "tiled.comp:21"; empty if the module has no lines.
  std::string source;
};

/// Something that the kernel's language forbids, whether or not it changed a result.
struct Finding {
  /// "race", "undefined-value", "stray-read" and so on: docs/shaders.md lists them.
  std::string kind;
  /// "tile[0]"; empty if no variable is involved.
  std::string variable;
  /// All of it, as a sentence.
  std::string text;
  std::vector<Event> events;
};

struct Observations {
  /// The first. It ends the call, whose outputs then mean nothing.
  std::optional<Finding> finding;
  /// What is worth knowing and harms no result.
  std::vector<std::string> notes;
  /// The work done, counted and not timed. A unit takes about a nanosecond.
  double cost = 0;
  /// Whether another size of subgroup could have made any difference.
  bool dependsOnSubgroups = false;
  /// Of the largest workgroup.
  std::uint32_t invocations = 0;

  /// Counts another dispatch or call, but for its finding.
  void add(const Observations& more) {
    for (const std::string& note : more.notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
    cost += more.cost;
    dependsOnSubgroups = dependsOnSubgroups || more.dependsOnSubgroups;
    invocations = std::max(invocations, more.invocations);
  }
};

}  // namespace ulpine::simulator
