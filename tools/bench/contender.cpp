#include "tools/bench/contender.h"

#include <algorithm>
#include <thread>

namespace ulpine::bench {

void Contender::takeTurn(std::chrono::milliseconds pause) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds turn{25};
  constexpr int fewestCalls = 3;
  std::this_thread::sleep_for(pause);
  const Clock::time_point end = Clock::now() + turn;
  for (int calls = 0; calls < fewestCalls || Clock::now() < end; ++calls) {
    const Clock::time_point start = Clock::now();
    const double operations = work();
    const std::chrono::duration<double, std::nano> time = Clock::now() - start;
    best = std::max(best, operations / time.count());
  }
}

}  // namespace ulpine::bench
