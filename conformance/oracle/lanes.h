// Four elements at a time, with the bits that they have one at a time.
//
// The arithmetic of a bound is written once, as a template on `Real`, which is double or `Lanes`.
// Lanes take no branch. Where an element needs one, they give up, and it is done again alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "reference/ordered/elementwise.h"

namespace ulpine {

inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// The vector type of GCC and clang. Its operators work lane by lane, `?:` among them.
using Lanes = double __attribute__((vector_size(32)));
using LaneMask = decltype(Lanes() < Lanes());
inline constexpr std::ptrdiff_t laneCount = 4;

inline bool inEveryLane(LaneMask holds) {
  holds &= __builtin_shufflevector(holds, holds, 2, 3, 0, 1);
  return (holds[0] & holds[1]) != 0;
}

inline bool inAnyLane(LaneMask holds) { return !inEveryLane(~holds); }
inline bool inAnyLane(bool holds) { return holds; }

inline Lanes lanesFrom(const double* first) {
  return Lanes{first[0], first[1], first[2], first[3]};
}

inline std::array<Lanes, 4> transposed(const std::array<Lanes, 4>& rows) {
  const Lanes evenAbove = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
              oddAbove = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7),
              evenBelow = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6),
              oddBelow = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
  return {__builtin_shufflevector(evenAbove, evenBelow, 0, 1, 4, 5),
          __builtin_shufflevector(oddAbove, oddBelow, 0, 1, 4, 5),
          __builtin_shufflevector(evenAbove, evenBelow, 2, 3, 6, 7),
          __builtin_shufflevector(oddAbove, oddBelow, 2, 3, 6, 7)};
}

/// The first four members, which are doubles, of four structs that lie `step` apart.
std::array<Lanes, 4> membersOf(const auto* first, std::ptrdiff_t step) {
  const auto row = [&](std::ptrdiff_t lane) {
    Lanes members;
    std::memcpy(&members, first + lane * step, sizeof members);
    return members;
  };
  return transposed({row(0), row(1), row(2), row(3)});
}

/// What templates on `Real` use in place of the standard library.
namespace real {

template <class Real>
inline constexpr bool isOne = std::is_same_v<Real, double>;

template <class Real>
Real all(double x) {
  return x - Real();
}

/// `at(lane)` in each lane, of which a double has one.
template <class Real>
Real gather(auto at) {
  if constexpr (isOne<Real>) {
    return at(0);
  } else {
    return Lanes{at(0), at(1), at(2), at(3)};
  }
}

inline void scatter(double x, auto put) { put(0, x); }
inline void scatter(Lanes x, auto put) { put(0, x[0]), put(1, x[1]), put(2, x[2]), put(3, x[3]); }

inline double masked(double x, std::int64_t bits) {
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & bits);
}
inline Lanes masked(Lanes x, std::int64_t bits) { return Lanes(LaneMask(x) & bits); }

inline double abs(double x) { return std::abs(x); }
inline Lanes abs(Lanes x) { return masked(x, INT64_MAX); }
inline double sqrt(double x) { return std::sqrt(x); }
inline Lanes sqrt(Lanes x) {
  return gather<Lanes>([&](int lane) { return std::sqrt(x[lane]); });
}
auto min(auto a, auto b) { return b < a ? b : a; }
auto max(auto a, auto b) { return a < b ? b : a; }

/// `usual` if `holds`, and otherwise `rare(arguments...)`. Lanes give up there, with NaN.
double usually(bool holds, double usual, auto rare, auto... arguments) {
  return holds ? usual : rare(arguments...);
}
Lanes usually(LaneMask holds, Lanes usual, auto /*rare*/, auto... /*arguments*/) {
  return holds ? usual : notANumber;
}

}  // namespace real

#ifdef __x86_64__
#define ULPINE_WITH_LANES [[gnu::target("avx2"), gnu::flatten]]
#else
#define ULPINE_WITH_LANES
#endif

ULPINE_WITH_LANES std::ptrdiff_t advanceInLanes(std::ptrdiff_t i, std::ptrdiff_t count,
                                                auto& four) {
  while (i + laneCount <= count && four(i)) i += laneCount;
  return i;
}

/// Does elements 0 to `count` − 1 in order. `four(i)` does four from i on, or none and gives false;
/// `one(i)` does any that are left. The more often `four` gives up, the less often it is asked.
void inLanes(std::ptrdiff_t count, auto four, auto one) {
  constexpr std::ptrdiff_t longestRest = 64;
  const bool tries = count >= laneCount && reference::ordered::runsOnAvx2();
  for (std::ptrdiff_t i = 0, rest = laneCount / 2; i < count;) {
    const std::ptrdiff_t reached = tries ? advanceInLanes(i, count, four) : i;
    rest = reached > i ? laneCount : std::min(2 * rest, longestRest);
    const std::ptrdiff_t end = std::min(reached + rest, count);
    for (i = reached; i < end; ++i) one(i);
  }
}

}  // namespace ulpine
