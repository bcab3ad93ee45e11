// Seeded inputs, and comparison by bits, for the reference's tests.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "reference/spec/sampling.h"

namespace ulpine::reference {

class Draw {
 public:
  explicit Draw(Index seed) : state_(seed) {}

  Index word() {
    const auto [next, output] = splitMix(state_);
    state_ = next;
    return output;
  }
  double between(double low, double high) { return low + (high - low) * unitFloat(word()); }

  /// Values of either sign up to `scale`, with all the bits that `T` holds.
  template <class T = double>
  std::vector<T> values(std::size_t count, double scale = 1) {
    std::vector<T> drawn(count);
    for (T& x : drawn) x = T(between(-scale, scale));
    return drawn;
  }

 private:
  Index state_;
};

template <class T>
Array widened(const std::vector<T>& x) {
  return {x.begin(), x.end()};
}

/// Equal bit for bit, but for the sign and payload of a NaN, which Lean does not show either.
inline bool sameBits(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class A, class B>
bool sameBits(const std::vector<A>& a, const std::vector<B>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return sameBits(x, y); });
}

}  // namespace ulpine::reference
