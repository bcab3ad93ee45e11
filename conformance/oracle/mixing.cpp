#include "conformance/oracle/mixing.h"

#include <algorithm>

#include "conformance/oracle/weights.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

namespace math = reference::math;
using reference::ordered::Term;

/// One query's sums over its keys.
struct Query {
  double live = 0;       ///< n
  double growth = 0;     ///< Σp·expm1(a)
  double shrinkage = 0;  ///< Σp·exp(−a), from below
  double variance = 0;   ///< Σp²·(the typical error of a weight)²
  double dropped = 0;    ///< The one-sided share of the error of Σw.
};

/// One head's factors [t, keys] of the sums over v, all 0 where a key is masked.
struct Factors {
  std::vector<double> p, growth, deviation;
};

Query weigh(std::span<const Estimate> scores, const Profile& profile, bool withTypical,
            Factors& factors, std::size_t at) {
  std::vector<double> s(scores.size());
  std::ranges::transform(scores, s.begin(), &Estimate::value);
  const Weights weights(s, profile);
  const double step = profile.accumulation(), n = weights.live();
  const double common = weights.summingError() + n * (profile.rounding() + step) +
                        profile.probability() + profile.multiplicand();
  // A weight this small may be lost, outright or when it is narrowed.
  const double lost = std::max(
      {negligible, formatOf(profile.probabilities).ulp(0), formatOf(profile.multiplicands).ulp(0)});
  Query query{.live = n, .dropped = profile.drift(n)};
  const auto errorOf = [&](std::size_t j) {
    return scores[j].bound + weights.weightError(j) + common;
  };
  const auto growths = std::span(factors.growth).subspan(at, s.size());
  for (std::size_t j = 0; j < s.size(); ++j) growths[j] = std::min(errorOf(j), 1.0);
  math::expm1Each(growths);
  for (std::size_t j = 0; j < s.size(); ++j) {
    const double p = weights.probabilities()[j], a = errorOf(j);
    // p itself may have underflowed where p·eᵃ is far from it.
    const double growth =
        a < 1 ? p * growths[j] : math::exp(s[j] - weights.largest() + a) / weights.total();
    factors.p[at + j] = p;
    growths[j] = std::min(growth, 0x1p100) + lost;
    query.growth += growths[j];
    query.shrinkage += p * std::max(1 - a, 0.0);
    if (!withTypical) continue;
    const double own = weights.typicalWeightError(j), score = scores[j].typical;
    const double deviation = p * std::sqrt(score * score + own * own + step * step * n / 3);
    factors.deviation[at + j] = deviation;
    query.variance += deviation * deviation;
    if (p < step) query.dropped += p;
  }
  return query;
}

}  // namespace

std::vector<Estimate> estimateMix(std::span<const Estimate> scores, FloatMatrix v,
                                  const Profile& profile, bool withTypical) {
  const std::size_t keys = v.rows, dim = v.columns, t = scores.size() / keys, past = keys - t;
  Factors factors;
  factors.p.resize(scores.size());
  factors.growth.resize(scores.size());
  if (withTypical) factors.deviation.resize(scores.size());
  std::vector<Query> queries;
  queries.reserve(t);
  for (std::size_t i = 0; i < t; ++i) {
    queries.push_back(
        weigh(scores.subspan(i * keys, past + i + 1), profile, withTypical, factors, i * keys));
  }
  const auto overValues = [&](const std::vector<double>& factor, Term term) {
    std::vector<double> sums(t * dim);
    reference::ordered::multiply(reference::ordered::Matrix<double>::dense(factor.data(), t, keys),
                                 v, sums.data(), term);
    return sums;
  };
  const auto values = overValues(factors.p, Term::product);
  const auto magnitudes = overValues(factors.p, Term::magnitude);
  const auto growths = overValues(factors.growth, Term::magnitude);
  const auto variances = withTypical ? overValues(factors.deviation, Term::square) : values;

  const double step = profile.accumulation(),
               narrowing = profile.probability() + profile.multiplicand();
  std::vector<double> largest(dim);  // max|v| over the keys seen so far.
  std::vector<Estimate> out(t * dim);
  for (std::size_t j = 0; j < keys; ++j) {
    for (std::size_t c = 0; c < dim; ++c) {
      largest[c] = std::max<double>(largest[c], std::abs(v.data[j * v.rowStride + c]));
    }
    if (j < past) continue;
    const Query& query = queries[j - past];
    const double meanError = 1 + math::expm1(double(j + 9) * 2 * step + narrowing);
    for (std::size_t c = 0, at = (j - past) * dim; c < dim; ++c, ++at) {
      if (!accumulatorHolds(query.live * largest[c], profile)) continue;
      const double y = values[at], scale = magnitudes[at] + std::abs(y);
      const double moved = growths[at] + query.growth * std::abs(y),
                   cap = std::abs(y) + largest[c] * meanError;
      const double bound = moved < cap * query.shrinkage ? moved / query.shrinkage : cap;
      out[at] = {y, bound + underflow(y), magnitudes[at]};
      if (!withTypical) continue;
      out[at].typical =
          std::sqrt(variances[at] + (query.variance + step * step * query.live) * y * y) +
          (query.dropped + narrowing / 3) * scale;
    }
  }
  return out;
}

}  // namespace ulpine
