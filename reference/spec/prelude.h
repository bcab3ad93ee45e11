// What the specification takes from Lean itself: its loops, its indexing and its integers.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

namespace ulpine::reference {

using Array = std::vector<double>;
/// Lean's `UInt64`. Index arithmetic wraps in both languages. Lean defines division by 0 and C++
/// does not, but each divisor here is a factor of its loop's count, so with 0 the loop is empty.
using Index = std::uint64_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// While one exists, this thread's loops throw `std::length_error` rather than take more than
/// `steps` steps in all. Sizes need not match the arrays, so a short call can ask for any amount.
class StepLimit {
 public:
  explicit StepLimit(Index steps) : outer_(std::exchange(left_, steps)) {}
  StepLimit(const StepLimit&) = delete;
  StepLimit& operator=(const StepLimit&) = delete;
  ~StepLimit() { left_ = outer_; }

  /// Accounts for a loop before it starts. An empty loop costs one step.
  static void spend(Index count) {
    if (count >= left_) throw std::length_error("the sizes ask for too much work");
    left_ -= count + 1;
  }

 private:
  static inline thread_local Index left_ = std::numeric_limits<Index>::max();
  Index outer_;
};

template <class State>
State loop(Index count, State state, auto next) {
  StepLimit::spend(count);
  for (Index i = 0; i < count; ++i) state = next(i, state);
  return state;
}

Array build(Index count, auto element) {
  StepLimit::spend(count);
  Array out(count);
  for (Index i = 0; i < count; ++i) out[i] = element(i);
  return out;
}

/// Every sum of the specification: from +0, upwards, one rounding a term.
double sum(Index count, auto term) {
  return loop(count, 0.0, [&](Index i, double total) { return total + term(i); });
}

/// Lean's `x[i]!`: zero past the end.
template <class T>
T at(const std::vector<T>& x, Index i) {
  return i < x.size() ? x[i] : T{};
}

}  // namespace ulpine::reference
