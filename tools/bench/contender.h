// Timing that is fair on a busy machine: contenders take short turns, and each keeps its best call.
#pragma once

#include <chrono>
#include <functional>

namespace ulpine::bench {

class Contender {
 public:
  /// `work` returns how many floating-point operations it did.
  explicit Contender(std::function<double()> work) : work(std::move(work)) {}

  /// Waits for `pause`, so that the last contender's threads go to sleep, then calls `work`
  /// repeatedly. The first call wakes threads and fills caches for the others.
  void takeTurn(std::chrono::milliseconds pause);

  /// In GFLOP/s.
  double bestSpeed() const { return best; }

 private:
  std::function<double()> work;
  double best = 0;
};

}  // namespace ulpine::bench
