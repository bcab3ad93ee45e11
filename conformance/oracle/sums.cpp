#include "conformance/oracle/sums.h"

#include <algorithm>
#include <memory>

#include "reference/math/functions.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

using reference::ordered::Term;

/// Fewer do not repay waking a thread.
constexpr std::size_t elementsPerThread = 1 << 18;

/// What a row of one multiplicand contributes to the bound of every output that uses it.
struct Line {
  std::size_t count = 0;
  double magnitude = 0;
  bool whole = true;
};

std::vector<Line> linesOf(FloatMatrix matrix, const Profile& profile) {
  const double exactUpTo = 1 / formatOf(profile.multiplicands).unitRoundoff();
  std::vector<Line> lines(matrix.rows);
  // Each line is summed upwards. Several go together, which follows the memory of a transposed
  // matrix, and for any other lets the additions overlap.
  const std::size_t together = matrix.columnStride <= matrix.rowStride ? 4 : 256;
  const auto measure = [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += together) {
      const std::size_t last = std::min(first + together, end);
      for (std::size_t c = 0; c < matrix.columns; ++c) {
        for (std::size_t r = first; r < last; ++r) {
          const double x = std::abs(matrix(r, c));
          lines[r].count += x != 0;
          lines[r].magnitude += x;
        }
      }
    }
    for (std::size_t r = begin; r < end; ++r) {
      for (std::size_t c = 0; c < matrix.columns && lines[r].whole; ++c) {
        lines[r].whole = std::abs(matrix(r, c)) <= exactUpTo && isWhole(matrix(r, c));
      }
    }
  };
  reference::parallelFor(matrix.rows, elementsPerThread / (matrix.columns + 1) + together, measure);
  return lines;
}

std::unique_ptr<double[]> multiply(FloatMatrix a, FloatMatrix b, Term term) {
  auto y = std::make_unique_for_overwrite<double[]>(a.rows * b.columns);
  reference::ordered::multiply(a, b, y.get(), term);
  return y;
}

/// The most roundings that one of n products meets on its way into their sum, compensated or not.
double roundingsOfProducts(double n) { return n == 2 || n == 3 ? n + 1 : n; }

/// `estimateSum`, with the profile's figures looked up once.
class SumModel {
 public:
  SumModel(const Profile& profile, double termError)
      : profile_(profile),
        narrow_(profile.accumulator != Precision::f32),
        accumulator_(formatOf(profile.accumulator)),
        exactUpTo_(1 / accumulator_.unitRoundoff()),
        step_(profile.accumulation()),
        termError_(termError),
        // A flushed partial sum loses the smallest normal number; a narrow format rounds near it.
        floor_(std::max(0x1p-125, accumulator_.ulp(0))) {}

  [[gnu::always_inline]] Estimate operator()(const Terms& terms, double roundings) {
    const auto [n, y, magnitude, squares, whole] = terms;
    if (whole && magnitude <= exactUpTo_) return {y, 0, magnitude};
    if (n != count_) {
      count_ = n;
      growth_ = reference::math::expm1(roundings * step_ + termError_);
      drift_ = profile_.drift(n);
    }
    if (narrow_ && !accumulatorHolds(magnitude * (1 + growth_), profile_)) return {y};
    Estimate estimate{y, growth_ * magnitude + n * floor_, magnitude};
    if (squares > 0) {
      const double walk = y * y / 3 + squares / 6;
      estimate.typical = step_ * std::sqrt(n * walk + squares) + drift_ * std::sqrt(walk) +
                         termError_ / 2 * std::sqrt(squares + y * y) + floor_;
    }
    return estimate;
  }

 private:
  const Profile& profile_;
  bool narrow_;
  Format accumulator_;
  double exactUpTo_, step_, termError_, floor_;
  double count_ = -1, growth_ = 0, drift_ = 0;  // Neighbouring outputs mostly share their count.
};

}  // namespace

bool accumulatorHolds(double magnitude, const Profile& profile) {
  return profile.accumulator == Precision::f32 ||
         magnitude <= formatOf(profile.accumulator).largest();
}

Estimate estimateSum(const Terms& terms, const Profile& profile, double termError) {
  return SumModel(profile, termError)(terms, terms.count);
}

std::vector<Estimate> estimateProduct(FloatMatrix a, FloatMatrix b, std::span<const float> bias,
                                      const Profile& profile, bool withTypical) {
  const auto sums = multiply(a, b, Term::product), magnitudes = multiply(a, b, Term::magnitude);
  const auto squares = withTypical ? multiply(a, b, Term::square) : nullptr;
  const auto rows = linesOf(a, profile), columns = linesOf(b.transposed(), profile);
  // A multiplicand this small may be lost, and its partner's magnitude scales the loss.
  const double lost = std::max(negligible, formatOf(profile.multiplicands).ulp(0));
  std::vector<Estimate> out(a.rows * b.columns);
  const auto estimateRows = [&](std::size_t begin, std::size_t end) {
    SumModel model(profile, 2 * profile.multiplicand());
    for (std::size_t r = begin, at = begin * columns.size(); r < end; ++r) {
      const Line row = rows[r];
      for (std::size_t c = 0; c < columns.size(); ++c, ++at) {
        Terms terms{double(std::min(row.count, columns[c].count)), sums[at], magnitudes[at],
                    withTypical ? squares[at] : 0, row.whole && columns[c].whole};
        if (!bias.empty()) terms.add(bias[c]);
        if (!withTypical) terms.squares = 0;
        Estimate estimate = model(terms, roundingsOfProducts(terms.count));
        if (estimate.bound != 0) {
          estimate.bound += lost * (row.magnitude + columns[c].magnitude) + underflow(terms.sum);
        }
        out[at] = estimate;
      }
    }
  };
  reference::parallelFor(a.rows, elementsPerThread / (b.columns + 1) + 1, estimateRows);
  return out;
}

std::vector<Estimate> estimateScores(FloatMatrix q, FloatMatrix k, double scale,
                                     const Profile& profile, bool withTypical) {
  int exponent = 0;
  const bool powerOfFour = std::frexp(scale, &exponent) == 0.5 && exponent % 2 != 0;
  const double scaling = 4 * profile.rounding();
  auto scores = estimateProduct(q, k.transposed(), {}, profile, withTypical);
  const double inexact = reference::math::expm1(
      roundingsOfProducts(double(q.columns)) * profile.accumulation() + 2 * profile.multiplicand());
  for (Estimate& s : scores) {
    if (s.bound != 0 || !powerOfFour) {
      // Integers that were exact are no longer so once scaled.
      const double summing = s.bound != 0 ? s.bound : inexact * s.scale;
      s.bound = scale * (summing + scaling * (s.scale + summing)) + underflow(s.value * scale);
    }
    if (s.typical > 0) s.typical = scale * (s.typical + profile.rounding() * std::abs(s.value));
    s.value *= scale;
    s.scale *= scale;
  }
  return scores;
}

}  // namespace ulpine
