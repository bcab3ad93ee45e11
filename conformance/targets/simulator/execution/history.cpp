#include "conformance/targets/simulator/execution/history.h"

#include <algorithm>

namespace ulpine::simulator {

const Touch* History::unordered(const Witnesses& witnesses, Touch touch) const {
  if (!isOrdered(witnesses.farthest, touch)) return &witnesses.farthest;
  return isOrdered(witnesses.latest, touch) ? nullptr : &witnesses.latest;
}

bool History::hasSeenEcho(std::size_t granule, Touch touch) const {
  const auto found = echoes_.find(granule);
  if (found == echoes_.end()) return false;
  return std::any_of(found->second.rbegin(), found->second.rend(), [&](Touch echo) {
    return !ordering_.isForeign(echo) && isOrdered(echo, touch);
  });
}

const Touch* History::write(std::size_t granule, Touch touch) {
  Plain& plain = plain_[granule];
  if (!isOrdered(plain.write, touch)) return &plain.write;
  if (const Touch* other = unordered(plain.reads, touch)) return other;
  if (!atomic_.empty()) {
    if (const Touch* other = unordered(atomic_[granule].writes, touch)) return other;
    if (const Touch* other = unordered(atomic_[granule].reads, touch)) return other;
  }
  if (!echoes_.empty()) echoes_.erase(granule);
  plain = {touch};
  return nullptr;
}

const Touch* History::echo(std::size_t granule, Touch touch, const Touch*& twin) {
  Plain& plain = plain_[granule];
  if (!isOrdered(plain.write, touch)) {
    twin = &plain.write;
    std::vector<Touch>& echoes = echoes_[granule];
    if (!echoes.empty() && ordering_.isForeign(echoes.back())) echoes.clear();
    echoes.push_back(touch);
  }
  remember(plain.reads, touch);
  return atomic_.empty() ? nullptr : unordered(atomic_[granule].writes, touch);
}

const Touch* History::atomic(std::size_t granule, Touch touch, Scope scope) {
  Plain& plain = plain_[granule];
  if (!isOrdered(plain.write, touch) && !hasSeenEcho(granule, touch)) return &plain.write;
  if (const Touch* other = touch.writes ? unordered(plain.reads, touch) : nullptr) return other;
  Atomic& atomic = atomic_[granule];
  for (const Touch* other : {&atomic.writes.farthest, &atomic.writes.latest}) {
    if (ordering_.scopeOf(*other, touch) > scope && !isOrdered(*other, touch)) return other;
  }
  remember(touch.writes ? atomic.writes : atomic.reads, touch);
  return nullptr;
}

}  // namespace ulpine::simulator
