// Sums of products: the part of the derivation that every matrix op shares.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "conformance/data/tensor.h"
#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"
#include "reference/ordered/product.h"

namespace ulpine {

inline bool isWhole(double x) { return std::abs(x) < 0x1p53 && double(std::int64_t(x)) == x; }

/// A sum, described by its non-zero terms t.
struct Terms {
  double count = 0;      ///< n
  double sum = 0;        ///< y
  double magnitude = 0;  ///< Σ|t|
  double squares = 0;    ///< T² = Σt²
  bool whole = true;     ///< Whether every term is an integer, and was formed without error.

  void add(double term) {
    count += term != 0;
    sum += term;
    magnitude += std::abs(term);
    squares += term * term;
    whole = whole && isWhole(term);
  }
};

/// Whether partial sums up to `magnitude` stay inside the range of the declared accumulator. If
/// not, the case is outside the domain. An f32 accumulator is always expected to cope.
bool accumulatorHolds(double magnitude, const Profile& profile);

/// `termError` is the relative error of a term beyond the rounding of its own product.
Estimate estimateSum(const Terms& terms, const Profile& profile, double termError = 0);

using FloatMatrix = reference::ordered::Matrix<float>;

/// The f32 tensor as a dense matrix.
inline FloatMatrix matrixOf(const Tensor& tensor, std::size_t rows, std::size_t columns) {
  return FloatMatrix::dense(tensor.view<float>().data(), rows, columns);
}

/// One head of the f32 tensor [rows, heads, columns].
inline FloatMatrix headOf(const Tensor& tensor, std::size_t head, std::size_t rows,
                          std::size_t heads, std::size_t columns) {
  return {tensor.view<float>().data() + head * columns, rows, columns, heads * columns, 1};
}

/// a·b + bias, row by row; `bias` may be empty. σ costs a third product, so it is optional.
std::vector<Estimate> estimateProduct(FloatMatrix a, FloatMatrix b, std::span<const float> bias,
                                      const Profile& profile, bool withTypical);

/// scale·q·kᵀ, where the scale may be applied before or after the sum.
std::vector<Estimate> estimateScores(FloatMatrix q, FloatMatrix k, double scale,
                                     const Profile& profile, bool withTypical);

inline constexpr std::string_view sumBound = "n ULP of Σ|terms|";
inline constexpr std::string_view sumDerivation =
    R"(An output is a sum of n non-zero terms t; zeros add no error. In any order, fused or not, a term
meets at most n roundings, its own product's included, so

    H = expm1(nu)·Σ|t|.

Kahan's compensated sum is no reordering. At any length a term meets 4 roundings there: its
product, the correction taken from it, the recovery of what was added, and the last addition. The
second of two terms needs no correction. So H counts 2 terms as 3, and 3 as 4.

With independent zero-mean terms, the partial sums of the worst fixed order, one after another, are
a random walk tied to 0 and y, of mean square y²/3 + T²/6, where T² = Σt². Each of the n additions
and each product rounds independently, so

    σ = u·√(n(y²/3 + T²/6) + T²).

An order chosen by the values, such as positive terms first, has partial sums √n times as large. It
stays within H, and fails the precision gate.

If the terms are integers and Σ|t| ≤ 2²⁴, no partial sum rounds, and H = 0.)";

}  // namespace ulpine
