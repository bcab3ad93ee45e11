// Workgroups, and which lanes run which block.
#include <fmt/core.h>
#include <numeric>

#include "conformance/data/errors.h"
#include "conformance/targets/simulator/execution/machine.h"

namespace ulpine::simulator {
namespace {

/// What a step costs beyond a unit for each lane.
constexpr std::uint64_t stepCost = 12;

/// Without atomics the order cannot matter, and one team is the quickest.
std::vector<std::vector<Lane>> teamsOf(const Code& code, Order order) {
  const bool bySubgroup = code.hasAtomics && order != Order::inStep;
  std::vector<std::vector<Lane>> teams;
  for (std::uint32_t lane = 0; lane < code.lanes(); ++lane) {
    if (lane == 0 || (bySubgroup && lane % code.subgroupSize == 0)) teams.emplace_back();
    teams.back().push_back(lane);
  }
  if (order == Order::backwards) std::ranges::reverse(teams);
  return teams;
}

/// x, y and z of an index that counts along x first.
std::array<std::uint32_t, 3> coordinatesOf(std::uint64_t index,
                                           const std::array<std::uint32_t, 3>& extents) {
  return {std::uint32_t(index % extents[0]), std::uint32_t(index / extents[0] % extents[1]),
          std::uint32_t(index / extents[0] / extents[1])};
}

/// One word of a ballot in which the lanes from `begin` up to `end` are set.
Bits ballotWord(unsigned word, std::uint32_t begin, std::uint32_t end) {
  const auto below = [&](std::uint32_t lane) {
    return (Bits(1) << std::clamp<int>(int(lane - 32 * word), 0, 32)) - 1;
  };
  return below(end) & ~below(begin);
}

}  // namespace

Machine::Machine(const Code& code, const Dispatch& dispatch)
    : code_(code),
      dispatch_(dispatch),
      registers_(code),
      ordering_(code),
      teams_(teamsOf(code, dispatch.order)),
      waiting_(code.blocks.size()),
      trips_(teams_.size(), std::vector<std::uint64_t>(code.blocks.size())),
      shared_(code.sharedBytes),
      push_(dispatch.push.size()),
      granuleShift_(std::countr_zero(code.narrowestStore)),
      spots_(code.lanes()) {
  bind();
}

Observations Machine::run() && {
  const auto [x, y, z] = dispatch_.groups;
  const std::uint64_t count = std::uint64_t(x) * y * z;
  try {
    for (std::uint64_t i = 0; i < count; ++i)
      runWorkgroup(dispatch_.order == Order::backwards ? count - 1 - i : i);
    leaveStains();
  } catch (Finding& finding) {
    observations_.finding = std::move(finding);
  }
  observations_.cost = double(cost_);
  observations_.dependsOnSubgroups = code_.dependsOnSubgroups;
  observations_.invocations = code_.lanes();
  return std::move(observations_);
}

void Machine::setBuiltIns(const std::array<std::uint32_t, 3>& workgroup) {
  const std::uint32_t size = code_.subgroupSize;
  const auto valueOf = [&](spv::BuiltIn kind, unsigned axis, std::uint32_t lane) -> Bits {
    const auto local = [&] { return coordinatesOf(lane, code_.localSize)[axis]; };
    const std::uint32_t own = lane & (size - 1);
    switch (kind) {
      case spv::BuiltInNumWorkgroups: return dispatch_.groups[axis];
      case spv::BuiltInWorkgroupSize: return code_.localSize[axis];
      case spv::BuiltInWorkgroupId: return workgroup[axis];
      case spv::BuiltInLocalInvocationId: return local();
      case spv::BuiltInGlobalInvocationId: return workgroup[axis] * code_.localSize[axis] + local();
      case spv::BuiltInLocalInvocationIndex: return lane;
      case spv::BuiltInSubgroupSize: return size;
      case spv::BuiltInNumSubgroups: return (code_.lanes() + size - 1) / size;
      case spv::BuiltInSubgroupId: return lane / size;
      case spv::BuiltInSubgroupLocalInvocationId: return own;
      case spv::BuiltInSubgroupEqMask: return ballotWord(axis, own, own + 1);
      case spv::BuiltInSubgroupGeMask: return ballotWord(axis, own, size);
      case spv::BuiltInSubgroupGtMask: return ballotWord(axis, own + 1, size);
      case spv::BuiltInSubgroupLeMask: return ballotWord(axis, 0, own + 1);
      case spv::BuiltInSubgroupLtMask: return ballotWord(axis, 0, own);
      default: return 0;
    }
  };
  for (const auto& [kind, component, slot] : code_.builtIns) {
    for (const std::vector<Lane>& team : teams_) {
      Bits* const values = registers_.define(slot, team);
      for (const Lane lane : team) values[lane] = valueOf(kind, component, lane);
    }
  }
}

void Machine::runWorkgroup(std::uint64_t index) {
  cost_ += 4 * code_.builtIns.size() * code_.lanes() + (code_.slots + code_.sharedBytes) / 16;
  watchCost(nullptr, 0);
  ordering_.beginWorkgroup(workgroup_ = index);
  registers_.reset();
  setBuiltIns(coordinatesOf(index, dispatch_.groups));
  shared_.forget(0, code_.sharedBytes);
  storages_.front().stains.clear();
  for (const Variable& variable : code_.variables) {
    if (variable.startsAtZero)
      shared_.upload(variable.start, std::vector<std::byte>(variable.size));
  }

  for (std::uint32_t start = code_.entry;;) {
    const std::optional<std::uint32_t> barrier = runTeam(0, start);
    for (std::size_t team = 1; team < teams_.size(); ++team) {
      const std::optional<std::uint32_t> other = runTeam(team, start);
      if (other == barrier) continue;
      reportDivergence(code_.steps[code_.blocks[barrier ? *barrier : *other].last],
                       teams_[barrier ? 0 : team][0], teams_[barrier ? team : 0][0],
                       "does not reach it");
    }
    if (!barrier) return;
    ordering_.meetWorkgroup();
    start = code_.blocks[*barrier].targets.front();
  }
}

std::optional<std::uint32_t> Machine::runTeam(std::size_t team, std::uint32_t start) {
  const std::vector<Lane>& all = waiting_[start] = teams_[team];
  const std::size_t count = all.size();
  for (pending_ = {start}; !pending_.empty();) {
    const std::uint32_t at = pending_.back();
    pending_.pop_back();
    active_.swap(waiting_[at]);
    waiting_[at].clear();
    if (!doubts_.empty()) endDetours(at);

    const Block& block = code_.blocks[at];
    cost_ += (block.last - block.first + 1) * (active_.size() + stepCost);
    for (std::uint32_t step = block.first; step < block.last; ++step)
      execute(code_.steps[step], active_);

    const Step& exit = code_.steps[block.last];
    switch (block.exit) {
      case Block::Exit::branch: branch(at, team); break;
      case Block::Exit::end: break;
      case Block::Exit::unreachable:
        report("unreachable", exit, active_[0], "reaches OpUnreachable", "");
      case Block::Exit::barrier:
        if (active_.size() == count) return at;
        reportDivergence(exit, active_[0], *std::ranges::mismatch(active_, teams_[team]).in2,
                         "does not reach it");
    }
  }
  return std::nullopt;
}

void Machine::execute(const Step& step, Lanes lanes) {
  using enum Step::Kind;
  switch (step.kind) {
    case compute: return this->compute(step, lanes);
    case assign:
    case fetch: return copy(step, lanes);
    case gather: return this->gather(step, lanes);
    case scatter: return this->scatter(step, lanes);
    case address:
    case length: return takeAddress(step, lanes);
    case load: return this->load(step, lanes);
    case store: return this->store(step, lanes);
    case update: return this->update(step, lanes);
    case release: return ordering_.release(code_.releases[step.detail], lanes);
    case meet: return ordering_.meet(lanes);
    case scan: return this->scan(step, lanes);
    case shuffle: return this->shuffle(step, lanes);
    case cooperate: return this->cooperate(step, lanes);
    case multiply: return this->multiply(step, lanes);
    case leave: return;
  }
}

void Machine::branch(std::uint32_t from, std::size_t team) {
  const Block& block = code_.blocks[from];
  const Step& exit = code_.steps[block.last];
  if (block.targets.size() == 1 && waiting_[block.targets[0]].empty()) {
    waiting_[block.targets[0]].swap(active_);
  } else {
    const Bits* const selector = registers_.values(exit.in[0]);
    const bool doubtful = registers_.anyUndefined(exit.in[0], active_);
    for (const Lane lane : active_) {
      std::uint32_t target =
          block.targets[std::ranges::find(block.values, selector[lane]) - block.values.begin()];
      if (doubtful) target = beginDetour(from, lane, target);
      waiting_[target].push_back(lane);
    }
  }
  for (const std::uint32_t target : block.targets) {
    std::vector<Lane>& lanes = waiting_[target];
    if (lanes.empty()) continue;
    const auto place = std::ranges::lower_bound(pending_, target, std::greater());
    if (place == pending_.end() || *place != target) {
      pending_.insert(place, target);
    } else {
      std::ranges::inplace_merge(lanes, std::ranges::is_sorted_until(lanes));
    }
    std::uint64_t& trips = trips_[team][target];
    trips = target <= from ? trips + 1 : 0;
    if (target <= from) watchCost(&code_.steps[code_.blocks[target].last], trips);
  }
}

std::uint32_t Machine::beginDetour(std::uint32_t from, Lane lane, std::uint32_t target) {
  const Step& exit = code_.steps[code_.blocks[from].last];
  const Shadow shadow = registers_.shadow(exit.in[0], lane);
  if (!shadow) return target;
  if (!detours_.contains(from)) detours_[from] = detourFrom(code_, from);
  const std::optional<Detour>& detour = detours_.at(from);
  if (!detour) reportUndefined(exit, lane, shadow.origin, "a branch");
  cost_ += stepCost * detour->slots.size();
  Doubt& doubt = doubts_.emplace_back(Doubt{&*detour, lane, shadow.origin});
  if (!detour->onlySide) return target;
  for (const Slot slot : detour->slots) {
    const auto other = detour->otherwise.find(slot);
    doubt.before.push_back(
        registers_.cell(other == detour->otherwise.end() ? slot : other->second, lane));
  }
  return *detour->onlySide;
}

// A slot that the only side has left as the other way would have is the same either way.
void Machine::endDetours(std::uint32_t join) {
  const auto ends = [&](const Doubt& doubt) { return doubt.detour->join == join; };
  for (auto doubt = doubts_.rbegin(); doubt != doubts_.rend(); ++doubt) {
    if (!ends(*doubt)) continue;
    const auto& [detour, lane, origin, before] = *doubt;
    for (std::size_t i = 0; i < detour->slots.size(); ++i) {
      const Cell after = registers_.cell(detour->slots[i], lane);
      const bool same = !before.empty() && before[i].value == after.value &&
                        before[i].shadow.bits == after.shadow.bits;
      if (!same) registers_.set(detour->slots[i], lane, {after.value, {~0U, origin}});
    }
  }
  std::erase_if(doubts_, ends);
}

void Machine::watchCost(const Step* step, std::uint64_t trips) const {
  if (double(cost_) < dispatch_.mostCost / 4) return;
  // No loop of a kernel goes round more often than its bindings have bytes, or a few thousand
  // times.
  std::uint64_t mostTrips = 4096;
  for (const Binding& binding : dispatch_.bindings) mostTrips += binding.bytes;
  if (trips > mostTrips) {
    report("hang", *step, waiting_[pending_.back()][0], "is still in the loop",
           fmt::format(" after {} rounds", trips));
  }
  if (!(double(cost_) < dispatch_.mostCost))
    throw Unavailable("the case is too long for the simulator");
}

}  // namespace ulpine::simulator
