// Seeded numbers that are the same on every machine: SplitMix64 and exact arithmetic, no libm.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "reference/spec/sampling.h"

namespace ulpine {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  /// A stream of its own for each `name`.
  Random(std::uint64_t seed, std::string_view name);

  std::uint64_t word() {
    const auto [next, word] = reference::splitMix(state_);
    state_ = next;
    return word;
  }

  /// In [0, count).
  std::uint64_t below(std::uint64_t count) { return word() % count; }
  bool oneIn(std::uint64_t count) { return below(count) == 0; }
  double sign() { return oneIn(2) ? 1 : -1; }
  double oneOf(std::initializer_list<double> choices) {
    return choices.begin()[below(choices.size())];
  }

  double uniform(double low, double high) {
    return low + (high - low) * reference::unitFloat(word());
  }
  /// Mean 0 and variance 1: the sum of four uniform numbers, so never past ±3.47.
  double bell();
  /// Between two positive numbers, with every binade equally likely.
  double logUniform(double low, double high);
  /// 2ᵏ for k in [low, high].
  double powerOfTwo(int low, int high);
  /// An index below `count`, most often where a loop starts, ends or changes tile.
  std::size_t tellingIndex(std::size_t count);

 private:
  std::uint64_t state_;
};

}  // namespace ulpine
