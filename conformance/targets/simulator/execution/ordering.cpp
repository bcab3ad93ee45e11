#include "conformance/targets/simulator/execution/ordering.h"

#include <algorithm>

namespace ulpine::simulator {

Ordering::Ordering(const Code& code) : subgroupSize_(code.subgroupSize), met_(code.lanes()) {
  toSubgroup_ = toWorkgroup_ = {met_, met_};
  released_.fill(toSubgroup_);
}

// No clock is reset, since all that they hold is now before the workgroup's start.
void Ordering::beginWorkgroup(std::uint64_t index) {
  workgroups_.emplace_back(workgroupStart_ = lastBarrier_ = ++now_, index);
  acquisitions_.clear();
}

std::uint64_t Ordering::workgroupOf(Touch touch) const {
  const auto isEarlier = [&](const auto& workgroup) { return workgroup.first <= touch.time; };
  return std::prev(std::ranges::partition_point(workgroups_, isEarlier))->second;
}

void Ordering::release(const Release& release, Lanes lanes) {
  ++now_;
  for (int scope = int(Scope::subgroup); scope <= int(release.scope); ++scope) {
    for (std::size_t space = 0; space < release.spaces.size(); ++space) {
      if (!release.spaces[space]) continue;
      for (const Lane lane : lanes) released_[scope][space][lane] = now_;
    }
  }
}

void Ordering::meet(Lanes lanes) {
  ++now_;
  for (const Lane lane : lanes) {
    met_[lane] = now_;
    for (std::size_t space = 0; space < toSubgroup_.size(); ++space)
      toSubgroup_[space][lane] = releasedTo(Scope::subgroup)[space][lane];
  }
}

void Ordering::meetWorkgroup() {
  std::ranges::fill(met_, lastBarrier_ = ++now_);
  toSubgroup_ = releasedTo(Scope::subgroup);
  toWorkgroup_ = releasedTo(Scope::workgroup);
  toWorkgroupCopy_.reset();
}

void Ordering::passThrough(const void* word, Lane lane, bool writes) {
  if (const auto found = publications_.find(word); found != publications_.end())
    acquisitions_.push_back({&found->second, found->second.size(), Touch{now_, 0, lane}});
  const auto own = [&](Scope scope) {
    return std::array{releasedTo(scope)[0][lane], releasedTo(scope)[1][lane]};
  };
  const bool hasNews = std::ranges::max(own(Scope::workgroup)) > lastBarrier_ ||
                       own(Scope::device)[int(Space::buffer)] > workgroupStart_;
  if (!writes || !hasNews) return;
  if (!toWorkgroupCopy_) toWorkgroupCopy_ = std::make_shared<const Clocks>(toWorkgroup_);
  publications_[word].push_back({workgroupStart_, lastBarrier_, lane, own(Scope::workgroup),
                                 own(Scope::device), toWorkgroupCopy_});
}

bool Ordering::haveMet(Touch earlier, Touch later) const {
  if (earlier.lane == later.lane || earlier.time < lastBarrier_) return true;
  return scopeOf(earlier, later) == Scope::subgroup &&
         earlier.time < std::min(met_[earlier.lane], met_[later.lane]);
}

bool Ordering::isOrderedWithin(Touch earlier, Touch later, Space space) const {
  const bool released = scopeOf(earlier, later) == Scope::subgroup &&
                        earlier.time < toSubgroup_[int(space)][earlier.lane];
  return ((released || !earlier.writes) && haveMet(earlier, later)) ||
         isAcquired(earlier, later, space);
}

// The reader's own acquire barrier is not asked for. Shaders in the wild leave it out, and lean on
// `coherent`, which is asked for.
bool Ordering::isAcquired(Touch earlier, Touch later, Space space) const {
  const bool foreign = isForeign(earlier);
  if (foreign && earlier.writes && !(earlier.coherent && later.coherent)) return false;
  const auto covers = [&](const Publication& one) {
    const Time own = (foreign ? one.toDevice : one.toWorkgroup)[int(space)];
    if (earlier.time < one.workgroupStart || own < one.workgroupStart) return false;
    if (!earlier.writes && earlier.time < one.lastBarrier) return true;
    return earlier.time <
           (earlier.lane == one.lane ? own : (*one.others)[int(space)][earlier.lane]);
  };
  return std::any_of(acquisitions_.rbegin(), acquisitions_.rend(), [&](const Acquisition& one) {
    const auto known = std::span(*one.publications).first(one.count);
    return haveMet(one.by, later) && std::any_of(known.rbegin(), known.rend(), covers);
  });
}

}  // namespace ulpine::simulator
