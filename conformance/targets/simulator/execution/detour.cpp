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
  Detour detour{*ahead.begin(), std::nullopt, {slots.begin(), slots.end()}};
  if (ways.size() == 2 && (ways[0] == detour.join || ways[1] == detour.join))
    detour.onlySide = ways[0] == detour.join ? ways[1] : ways[0];
  return detour;
}

}  // namespace ulpine::simulator
