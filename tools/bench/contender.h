// Timing that is fair on a busy machine: contenders take short turns, and each keeps its best call.
#pragma once

#include <functional>

#include "conformance/data/tensor.h"

namespace ulpine::bench {

/// Calls go on until there have been `calls` of them and `seconds` have passed.
struct Turn {
  unsigned calls;
  double seconds;
};

/// Work in this process.
struct Job {
  std::function<void()> run;
  std::function<Tensor()> output;  ///< Of the latest `run`.
};

struct Contender {
  /// Makes one call, and gives its output.
  std::function<Tensor()> answer;
  /// Gives the seconds of the turn's best call, once the contender's threads are asleep again.
  std::function<double(Turn)> takeTurn;
};

double bestSeconds(const std::function<void()>& run, Turn turn);

Contender contenderOf(const Job& job);

}  // namespace ulpine::bench
