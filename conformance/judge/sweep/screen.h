// A quick, close look at a run of evenly spaced f32 inputs. It gives no verdict: it says which few
// inputs the oracle and the gates have to see.
//
// A run spans at most 2⁻⁸ of |x|, so the quartic through five of the oracle's values follows a
// smooth function far more closely than f32 can. Its error is about Δ⁵/30; the allowance for it is
// all of Δ⁴.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace ulpine {

inline constexpr std::size_t runLength = 1024, nodeSpacing = runLength / 4;
/// With inputs further apart than this many bit patterns, nothing is screened.
inline constexpr std::size_t widestScreenedStride = 32;

struct Quartic {
  /// Through the values at t = 0, 1, 2, 3 and 4.
  explicit Quartic(const std::array<double, 5>& values);

  /// Newton's form: c₀ + t(c₁ + (t − 1)(c₂ + (t − 2)(c₃ + (t − 3)c₄))), with cₖ = Δᵏ/k!.
  std::array<double, 5> coefficients;
  /// |Δ⁴|
  double doubt;
};

struct Screening {
  /// The first of the largest errors.
  std::size_t worst = 0;
  /// How many outputs are the nearest f32 to every value within the slack.
  std::size_t rounded = 0;
  /// The outputs for which that depends on where in the slack the true value lies.
  std::size_t undecidedCount = 0;
  std::array<std::size_t, runLength> undecided;
  /// |got − quartic|, and infinite for a NaN.
  std::array<double, runLength> errors;
};

/// `got[i]` belongs to t = (i + 1)/`nodeSpacing`. The same bits on every instruction set.
void screen(const Quartic& quartic, double slack, std::span<const float, runLength> got,
            Screening& out);

}  // namespace ulpine
