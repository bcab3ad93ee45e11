// The accesses to one piece of memory that a later one could race with.
#pragma once

#include "conformance/targets/simulator/execution/ordering.h"

namespace ulpine::simulator {

/// Memory is watched in granules, which no store divides. Each method gives an earlier access that
/// `touch` races with, or null.
class History {
 public:
  History(const Ordering& ordering, Space space, std::size_t granules, bool hasAtomics)
      : ordering_(ordering), space_(space), plain_(granules), atomic_(hasAtomics ? granules : 0) {}

  const Touch* read(std::size_t granule, Touch touch) {
    Plain& plain = plain_[granule];
    if (!isOrdered(plain.write, touch) && !hasSeenEcho(granule, touch)) return &plain.write;
    remember(plain.reads, touch);
    return atomic_.empty() ? nullptr : unordered(atomic_[granule].writes, touch);
  }
  const Touch* write(std::size_t granule, Touch touch);
  /// A write of the value that is there already. It can change no result unless another value is
  /// written, so it counts as a read. `twin` is set to a write that it would otherwise race with.
  const Touch* echo(std::size_t granule, Touch touch, const Touch*& twin);
  /// One that is atomic towards the invocations of `scope`.
  const Touch* atomic(std::size_t granule, Touch touch, Scope scope);

 private:
  /// Two of many accesses. Whatever is ordered after both is, as a rule, ordered after the rest.
  struct Witnesses {
    Touch latest, farthest;
  };
  struct Plain {
    /// The first write of the present value.
    Touch write;
    Witnesses reads;
  };
  struct Atomic {
    Witnesses writes, reads;
  };

  bool isOrdered(Touch earlier, Touch later) const {
    return ordering_.isOrdered(earlier, later, space_);
  }
  void remember(Witnesses& witnesses, Touch touch) const {
    auto& [latest, farthest] = witnesses;
    if (!ordering_.isSettled(latest, space_) &&
        (ordering_.isSettled(farthest, space_) ||
         ordering_.scopeOf(latest, touch) >= ordering_.scopeOf(farthest, touch)))
      farthest = latest;
    latest = touch;
  }
  const Touch* unordered(const Witnesses& witnesses, Touch touch) const;
  /// Whether the present value has been written by one that is ordered before `touch`.
  bool hasSeenEcho(std::size_t granule, Touch touch) const;

  const Ordering& ordering_;
  Space space_;
  std::vector<Plain> plain_;
  std::vector<Atomic> atomic_;
  /// By granule, this workgroup's echoes that were not ordered after the first write.
  std::unordered_map<std::size_t, std::vector<Touch>> echoes_;
};

}  // namespace ulpine::simulator
