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
inline constexpr float noFloor = -std::numeric_limits<float>::infinity();

template <class Real>
struct CellOf {
  using Short = std::conditional_t<real::isOne<Real>, float, Real>;

  Real value;
  /// H: how far an honest kernel's value may be from `value`. Infinite if it may be anything.
  Real bound;
  /// M: the sum of the magnitudes of the terms that were added up to make it; at least |value|.
  Real magnitude;
  /// σ: the typical error, if roundings are independent. It is not kept up unless it is asked for.
  Real typical;
  /// n: how many of those terms are not zero.
  Short terms;
  /// What an honest value is at least, where signs say more than value − H does: a sum of squares
  /// is never negative, however far off it is.
  Short floor;

  static CellOf ofTerms(Real value, Real bound, Real magnitude, Real typical, Real terms) {
    return {value, bound, magnitude, typical, Short(terms), Short(real::all<Real>(noFloor))};
  }
  static CellOf exact(double value) { return ofTerms(value, 0, std::abs(value), 0, value != 0); }
  /// A value that is no sum.
  static CellOf within(Real value, Real bound, Real typical) {
    return ofTerms(value, bound, real::abs(value), typical, real::all<Real>(1));
  }
  static CellOf anything(double value) { return within(value, infinity, infinity); }

  double least() const { return std::max<double>(value - bound, floor); }
  /// Whether a floor would tell something. Most cells need none, and working it out takes time.
  auto isVague() const { return 4 * bound > real::abs(value); }
  void setFloor(double least) {
    floor = least >= 0 ? float(std::min(least, largestF32) * (1 - 4 * u)) : noFloor;
  }
};

using Cell = CellOf<double>;
using CellLanes = CellOf<Lanes>;

/// Gives up, unless `holds`.
inline CellLanes provided(LaneMask holds, CellLanes cells) {
  cells.bound = holds ? cells.bound : notANumber;
  return cells;
}

/// Whether all four are finished: no rule has given up, none is vague, and `settle` has nothing to
/// do.
inline bool areOrdinary(const CellLanes& cells, double largest) {
  const Lanes size = real::abs(cells.value);
  return inEveryLane((size <= largest) & (size >= 8 * negligible) & (4 * cells.bound <= size) &
                     (cells.typical < infinity));
}

inline bool isWhole(double x) { return std::abs(x) < 0x1p53 && double(std::int64_t(x)) == x; }

/// eᵃ − 1, from above, for a ≥ 0.
template <class Real>
Real growthOf(Real a) {
  return real::usually(a < 0x1p-8, a + 0.501 * a * a, reference::math::expm1, a);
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
