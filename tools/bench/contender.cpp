#include "tools/bench/contender.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <thread>

namespace ulpine::bench {
namespace {

/// Idle threads spin for a while before they sleep, and would take cores from the next contender.
void awaitQuiet() {
  constexpr int mostPauses = 40;
  for (int pause = 0; pause < mostPauses; ++pause) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
}

}  // namespace

double bestSeconds(const std::function<void()>& run, Turn turn) {
  using Clock = std::chrono::steady_clock;
  double best = INFINITY, total = 0;
  for (unsigned calls = 0; calls < turn.calls || total < turn.seconds; ++calls) {
    const Clock::time_point start = Clock::now();
    run();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds);
    total += seconds;
  }
  awaitQuiet();
  return best;
}

Contender contenderOf(const Job& job) {
  const auto answer = [job] {
    job.run();
    return job.output();
  };
  return {answer, [job](Turn turn) { return bestSeconds(job.run, turn); }};
}

}  // namespace ulpine::bench
