// Dividing a row by its norm: the part of the derivation that the L2 and RMS norms share.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// What a row is divided by.
enum class Divisor {
  floored,  ///< max(‖x‖, eps)
  shifted,  ///< √(‖x‖² + eps)
  rms       ///< √(mean x² + eps), with a gain applied as well
};

/// The relative errors that dividing by one row's divisor leaves in a result.
struct NormError {
  NormError(std::span<const double> x, Divisor divisor, double eps, const Profile& profile);

  double squares = 0;  ///< ‖x‖²
  /// Infinite where the declared accumulator cannot hold the sum.
  double worst = infinity;
  double typical = 0;
};

/// `y` is the oracle's result for x[rows, cols].
Expected estimateNormalised(std::span<const double> x, std::span<const double> y, std::size_t cols,
                            Divisor divisor, double eps, const Profile& profile);

inline constexpr std::string_view l2Bound = "n/2 + 10 ULP";
inline constexpr std::string_view l2Derivation =
    R"(The sum under the root has n non-zero terms, all positive: the squares, and eps where it is added,
since a kernel may start from it. In any order, fused or not, that sum S is off by at most nu·S,
and the root halves this. Where eps is a floor, only the share s = min(1, S/eps²) counts; otherwise
s = 1. The root or its inverse adds 4u, and a quotient, or a reciprocal and a product, 2u. Scaling
the row by its largest element first adds 3u, and scaling or squaring eps adds u. Nothing cancels:

    H = |y|·expm1((sn/2 + 10)u).

Typically the additions round independently, at partial sums that climb evenly from 0 to S:

    σ = |y|·u·(s·√(n/12) + 3).)";

}  // namespace ulpine
