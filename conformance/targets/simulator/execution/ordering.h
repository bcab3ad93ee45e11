// Which accesses happen before which, by Vulkan's memory model.
//
// A write is ordered before another invocation's access if the writer then released its kind of
// memory to a wide enough scope, and the two have since met at a control barrier or through an
// atomic. A read needs no release: once the two have met, it has its value.
#pragma once

#include <unordered_map>

#include "conformance/targets/simulator/code.h"

namespace ulpine::simulator {

/// Ticks at each barrier and workgroup of a dispatch. 0 is before them all.
using Time = std::uint32_t;

/// One access, as memory remembers it.
struct Touch {
  Time time = 0;
  std::uint32_t step : stepBits = 0, lane : laneBits = 0, writes : 1 = 0, coherent : 1 = 0;
};

class Ordering {
 public:
  explicit Ordering(const Code& code);

  Time now() const { return now_; }

  void beginWorkgroup(std::uint64_t index);
  void release(const Release& release, Lanes lanes);
  /// Of those of `lanes` that share a subgroup.
  void meet(Lanes lanes);
  void meetWorkgroup();
  /// An atomic on `word` learns what earlier ones there have published, and a write publishes what
  /// its lane has released.
  void passThrough(const void* word, Lane lane, bool writes);

  bool isOrdered(Touch earlier, Touch later, Space space) const {
    if (isSettled(earlier, space)) return true;
    if (isForeign(earlier)) return isAcquired(earlier, later, space);
    return earlier.lane == later.lane || earlier.time < toWorkgroup_[int(space)][earlier.lane] ||
           isOrderedWithin(earlier, later, space);
  }
  /// Whether it is plainly ordered before all that is to come.
  bool isSettled(Touch touch, Space space) const {
    if (isForeign(touch)) return touch.time == 0 || space == Space::shared;
    return !touch.writes && touch.time < lastBarrier_;
  }
  /// The narrowest scope that holds both.
  Scope scopeOf(Touch earlier, Touch later) const {
    if (isForeign(earlier)) return Scope::device;
    if (earlier.lane == later.lane) return Scope::invocation;
    return (earlier.lane ^ later.lane) < subgroupSize_ ? Scope::subgroup : Scope::workgroup;
  }
  bool isBeforeLastBarrier(Touch touch) const { return touch.time < lastBarrier_; }
  bool isForeign(Touch touch) const { return touch.time < workgroupStart_; }
  std::uint64_t workgroupOf(Touch touch) const;

 private:
  /// For each space and lane, the time before which its accesses count.
  using Clocks = std::array<std::vector<Time>, 2>;

  struct Publication {
    Time workgroupStart, lastBarrier;
    Lane lane;
    /// By space, when the lane last released it to its workgroup, and to the device.
    std::array<Time, 2> toWorkgroup, toDevice;
    /// What the workgroup's other lanes had made visible to it.
    std::shared_ptr<const Clocks> others;
  };
  struct Acquisition {
    const std::vector<Publication>* publications;
    std::size_t count;
    Touch by;
  };

  bool haveMet(Touch earlier, Touch later) const;
  bool isOrderedWithin(Touch earlier, Touch later, Space space) const;
  bool isAcquired(Touch earlier, Touch later, Space space) const;
  const Clocks& releasedTo(Scope scope) const { return released_[int(scope)]; }

  unsigned subgroupSize_;
  Time now_ = 0, workgroupStart_ = 0, lastBarrier_ = 0;
  /// By scope.
  std::array<Clocks, 4> released_;
  /// What had been released when the lane last met its subgroup, and its workgroup.
  Clocks toSubgroup_, toWorkgroup_;
  /// When each lane last met its subgroup.
  std::vector<Time> met_;
  std::shared_ptr<const Clocks> toWorkgroupCopy_;
  std::unordered_map<const void*, std::vector<Publication>> publications_;
  std::vector<Acquisition> acquisitions_;
  /// Each start, and the workgroup's index.
  std::vector<std::pair<Time, std::uint64_t>> workgroups_;
};

}  // namespace ulpine::simulator
