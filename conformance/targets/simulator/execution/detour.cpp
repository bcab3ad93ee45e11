#include "conformance/targets/simulator/execution/detour.h"

#include <set>

namespace ulpine::simulator {
namespace {

/// False if the step has an effect beyond its lane's registers.
bool addAssigned(const Code& code, const Step& step, std::set<Slot>& slots) {
  using enum Step::Kind;
  if (step.kind == assign) slots.insert(step.out);
  if (step.kind == scatter) {
    const Variable& variable = code.variables[*code.accesses[step.detail].place.variable];
    for (Slot i = 0; i < variable.size; ++i) slots.insert(variable.start + i);
  }
  return step.kind <= load || step.kind == leave;
}

/// Nothing unless the block does no more than assign, and go on to `join`.
std::optional<std::map<Slot, Slot>> assignmentsOf(const Code& code, std::uint32_t at,
                                                  std::uint32_t join) {
  const Block& block = code.blocks[at];
  if (block.targets != std::vector{join}) return std::nullopt;
  std::map<Slot, Slot> assignments;
  for (std::uint32_t step = block.first; step < block.last; ++step) {
    if (code.steps[step].kind != Step::Kind::assign) return std::nullopt;
    assignments[code.steps[step].out] = code.steps[step].in[0];
  }
  return assignments;
}

}  // namespace

std::optional<Detour> detourFrom(const Code& code, std::uint32_t block) {
  const std::vector<std::uint32_t>& ways = code.blocks[block].targets;
  std::set<std::uint32_t> ahead(ways.begin(), ways.end());
  std::set<Slot> slots;
  while (ahead.size() > 1 && *ahead.begin() > block) {
    const std::uint32_t at = ahead.extract(ahead.begin()).value();
    const Block& inside = code.blocks[at];
    if (inside.exit != Block::Exit::branch) return std::nullopt;
    for (std::uint32_t step = inside.first; step < inside.last; ++step) {
      if (!addAssigned(code, code.steps[step], slots)) return std::nullopt;
    }
    for (const std::uint32_t target : inside.targets) {
      if (target > at || target <= block) ahead.insert(target);  // Or else an inner loop's header.
    }
  }
  if (*ahead.begin() <= block) return std::nullopt;
  Detour detour{.join = *ahead.begin(), .slots = {slots.begin(), slots.end()}};
  for (std::size_t i = 0; ways.size() == 2 && i < 2 && !detour.onlySide; ++i) {
    const auto assignments =
        ways[i] == detour.join ? std::map<Slot, Slot>() : assignmentsOf(code, ways[i], detour.join);
    if (!assignments) continue;
    detour.onlySide = ways[1 - i];
    detour.otherwise = *assignments;
  }
  return detour;
}

}  // namespace ulpine::simulator
