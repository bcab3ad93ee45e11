#include "conformance/bounds/sums.h"

#include <algorithm>

#include "reference/math/functions.h"

namespace ulpine {
namespace {

using reference::ordered::Term;

bool isWhole(double x) { return std::abs(x) < 0x1p53 && double(std::int64_t(x)) == x; }

/// What a row of one multiplicand contributes to the bound of every output that uses it.
struct Line {
  double count = 0, magnitude = 0;
  bool whole = true;
};

std::vector<Line> linesOf(FloatMatrix matrix, const Profile& profile) {
  const double exactUpTo = 1 / formatOf(profile.multiplicands).unitRoundoff();
  std::vector<Line> lines(matrix.rows);
  const auto visit = [&](std::size_t r, std::size_t c) {
    const double x = std::abs(matrix.data[r * matrix.rowStride + c * matrix.columnStride]);
    Line& line = lines[r];
    line.count += x != 0;
    line.magnitude += x;
    line.whole = line.whole && x <= exactUpTo && isWhole(x);
  };
  // Either way each line is summed upwards; the choice only follows the memory.
  if (matrix.columnStride <= matrix.rowStride) {
    for (std::size_t r = 0; r < matrix.rows; ++r) {
      for (std::size_t c = 0; c < matrix.columns; ++c) visit(r, c);
    }
  } else {
    for (std::size_t c = 0; c < matrix.columns; ++c) {
      for (std::size_t r = 0; r < matrix.rows; ++r) visit(r, c);
    }
  }
  return lines;
}

std::vector<double> multiply(FloatMatrix a, FloatMatrix b, Term term) {
  std::vector<double> y(a.rows * b.columns);
  reference::ordered::multiply(a, b, y.data(), term);
  return y;
}

/// The most roundings that one of n products meets on its way into their sum, compensated or not.
double roundingsOfProducts(double n) { return n == 2 || n == 3 ? n + 1 : n; }

/// `estimateSum`, with the profile's figures looked up once.
class SumModel {
 public:
  SumModel(const Profile& profile, double termError)
      : profile_(profile),
        accumulator_(formatOf(profile.accumulator)),
        exactUpTo_(1 / accumulator_.unitRoundoff()),
        step_(profile.accumulation()),
        termError_(termError),
        // A flushed partial sum loses the smallest normal number; a narrow format rounds near it.
        floor_(std::max(0x1p-125, accumulator_.ulp(0))) {}

  Estimate operator()(const Terms& terms, double roundings) {
    const auto [n, y, magnitude, squares, whole] = terms;
    if (whole && magnitude <= exactUpTo_) return {y, 0, magnitude};
    if (n != count_) {
      count_ = n;
      growth_ = reference::math::expm1(roundings * step_ + termError_);
      drift_ = profile_.drift(n);
    }
    if (!accumulatorHolds(magnitude * (1 + growth_), profile_)) return {y};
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
  Format accumulator_;
  double exactUpTo_, step_, termError_, floor_;
  double count_ = -1, growth_ = 0, drift_ = 0;  // Neighbouring outputs mostly share their count.
};

}  // namespace

void Terms::add(double term) {
  count += term != 0;
  sum += term;
  magnitude += std::abs(term);
  squares += term * term;
  whole = whole && isWhole(term);
}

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
  const auto squares = withTypical ? multiply(a, b, Term::square) : std::vector<double>();
  const auto rows = linesOf(a, profile), columns = linesOf(b.transposed(), profile);
  // A multiplicand this small may be lost, and its partner's magnitude scales the loss.
  const double lost = std::max(negligible, formatOf(profile.multiplicands).ulp(0));
  SumModel model(profile, 2 * profile.multiplicand());
  std::vector<Estimate> out;
  out.reserve(sums.size());
  for (const Line& row : rows) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const std::size_t at = out.size();
      Terms terms{std::min(row.count, columns[c].count), sums[at], magnitudes[at],
                  withTypical ? squares[at] : 0, row.whole && columns[c].whole};
      if (!bias.empty()) terms.add(bias[c]);
      if (!withTypical) terms.squares = 0;
      Estimate& estimate = out.emplace_back(model(terms, roundingsOfProducts(terms.count)));
      if (estimate.bound != 0) {
        estimate.bound += lost * (row.magnitude + columns[c].magnitude) + underflow(terms.sum);
      }
    }
  }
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
