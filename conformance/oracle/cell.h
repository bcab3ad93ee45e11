// What the oracle knows of one element of a node.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"
#include "reference/math/functions.h"

namespace ulpine {

inline constexpr double largestF32 = std::numeric_limits<float>::max();
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
inline constexpr float noFloor = -std::numeric_limits<float>::infinity();

struct Cell {
  double value;
  /// H: how far an honest kernel's value may be from `value`. Infinite if it may be anything.
  double bound;
  /// M: the sum of the magnitudes of the terms that were added up to make it; at least |value|.
  double magnitude;
  /// σ: the typical error, if roundings are independent. It is not kept up unless it is asked for.
  double typical;
  /// n: how many of those terms are not zero.
  float terms;
  /// What an honest value is at least, where signs say more than value − H does: a sum of squares
  /// is never negative, however far off it is.
  float floor;

  static Cell exact(double value) {
    return {value, 0, std::abs(value), 0, float(value != 0), noFloor};
  }
  /// A value that is no sum.
  static Cell within(double value, double bound, double typical) {
    return {value, bound, std::abs(value), typical, 1, noFloor};
  }
  static Cell anything(double value) { return within(value, infinity, infinity); }

  double least() const { return std::max<double>(value - bound, floor); }
  /// Whether a floor would tell something. Most cells need none, and working it out takes time.
  bool isVague() const { return 4 * bound > std::abs(value); }
  void setFloor(double least) {
    floor = least >= 0 ? float(std::min(least, largestF32) * (1 - 4 * u)) : noFloor;
  }
};

inline bool isWhole(double x) { return std::abs(x) < 0x1p53 && double(std::int64_t(x)) == x; }

/// eᵃ − 1, from above, for a ≥ 0.
inline double growthOf(double a) {
  return a < 0x1p-8 ? a + 0.501 * a * a : reference::math::expm1(a);
}

/// The last step of each arithmetic rule. A result below 2⁻¹⁰⁰ may be taken as 0, and one above
/// `largest` has overflowed, after which a kernel's values may be anything. An infinity that is the
/// true result is exact, if `inherited`, the error of the arguments, is finite.
inline void settle(Cell& cell, double inherited, double largest) {
  const double size = std::abs(cell.value);
  if (size <= largest && cell.bound < infinity) [[likely]] {
    if (cell.bound > 0 && underflow(size) > 0) [[unlikely]] {
      cell.bound += underflow(size);
      cell.typical += underflow(size) / workingSigmas;
    }
  } else if (size == infinity && inherited < infinity) {
    cell = Cell::exact(cell.value);
  } else if (size <= largest) {
    cell.bound = infinity;
  } else {
    cell = Cell::anything(cell.value);
  }
}

}  // namespace ulpine
