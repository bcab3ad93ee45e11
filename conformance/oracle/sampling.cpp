#include "conformance/oracle/sampling.h"

#include <algorithm>

#include "conformance/oracle/estimate.h"
#include "reference/exact/ranks.h"
#include "reference/math/functions.h"
#include "reference/spec/elementary.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

double kthLargest(std::span<const double> scores, std::size_t k) {
  if (k > scores.size()) return -infinity;
  std::vector<double> sorted(scores.begin(), scores.end());
  std::ranges::nth_element(sorted, sorted.begin() + std::ptrdiff_t(k - 1), std::greater());
  return sorted[k - 1];
}

/// n + 1 sums: of the weights before each token, and of all, counting only scores ≥ `threshold`.
std::vector<double> runningWeights(std::span<const double> scores, double threshold,
                                   double temperature, Oracle oracle = Oracle::binary64) {
  if (oracle == Oracle::mpfr) {
    const auto sums = reference::exact::runningWeights([&](std::size_t i) { return scores[i]; },
                                                       scores.size(), threshold, temperature);
    return {sums.begin(), sums.end()};
  }
  const double top = std::ranges::max(scores);
  std::vector<double> sums{0};
  for (const double score : scores) {
    sums.push_back(sums.back() +
                   (score >= threshold ? reference::exp((score - top) / temperature) : 0));
  }
  return sums;
}

}  // namespace

std::vector<double> keptShares(std::span<const double> scores, std::size_t k, double temperature) {
  std::vector<double> shares = runningWeights(scores, kthLargest(scores, k), temperature);
  shares.erase(shares.begin());
  const double total = shares.back();
  for (double& share : shares) share /= total;
  return shares;
}

std::vector<std::optional<Draws>> allowedDraws(std::span<const double> scores, std::size_t k,
                                               double temperature, const Profile& profile,
                                               double scoreError, Oracle oracle) {
  const double threshold = kthLargest(scores, k), top = std::ranges::max(scores);
  const double lowest = threshold - 2 * scoreError;
  const auto most = runningWeights(scores, lowest, temperature, oracle);
  const auto least = runningWeights(scores, threshold + 2 * scoreError, temperature, oracle);

  double kept = 0, reach = 0;
  for (const double score : scores) {
    if (!(score >= lowest) || score == -infinity) continue;
    kept += 1;
    // A weight that is 0 in any arithmetic has no error, however far down its score is.
    const double doubt =
        2 * scoreError + 12 * profile.rounding() * (std::abs(score) + std::abs(top));
    if (score - top + doubt > -110 * temperature) reach = std::max(reach, std::abs(score));
  }
  const double exponent = std::min(110.0, 2 * reach / temperature);
  const double rho = scoreError / temperature + profile.builtinExp(exponent) +
                     (4 * profile.rounding() + profile.division()) * reach / temperature;
  const double widening = reference::exp(2 * rho), slack = 2 * profile.rounding();
  const double summing =
      reference::math::expm1(2 * (kept - 1) * profile.accumulation() + profile.division());

  std::vector<std::optional<Draws>> draws(scores.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!(scores[i] >= lowest)) continue;
    // The interval starts earliest when all before the token is light and the rest heavy, and ends
    // latest the other way round.
    const double start = least[i] / (least[i] + (most.back() - most[i]) * widening);
    const double heavy = most[i + 1] * widening;
    const double end = heavy / (heavy + (least.back() - least[i + 1]));
    draws[i] = {start / (1 + summing) - slack, end * (1 + summing) + slack};
  }
  return draws;
}

std::vector<std::uint64_t> allowedTokens(std::span<const double> scores, std::size_t k,
                                         double temperature, std::uint64_t state,
                                         const Profile& profile, double scoreError, Oracle oracle) {
  if (std::ranges::any_of(scores, [](double score) { return std::isnan(score); })) return {};
  auto draws = allowedDraws(scores, k, temperature, profile, scoreError, oracle);
  const double draw = reference::unitFloat(reference::splitMix(state).second);
  const auto inDoubt = [&](const std::optional<Draws>& ends) {
    return ends &&
           std::min(std::abs(draw - ends->from), std::abs(draw - ends->to)) < doubtOfBound * 2 * u;
  };
  if (oracle == Oracle::binary64 && std::ranges::any_of(draws, inDoubt)) {
    draws = allowedDraws(scores, k, temperature, profile, scoreError, Oracle::mpfr);
  }
  std::vector<std::uint64_t> allowed;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (draws[i] && !(draw < draws[i]->from) && !(draw > draws[i]->to)) allowed.push_back(i);
  }
  const auto exact = keptShares(scores, k, temperature);
  const auto own =
      std::ranges::find(allowed, std::ranges::upper_bound(exact, draw) - exact.begin());
  if (own != allowed.end()) std::rotate(allowed.begin(), own, own + 1);
  return allowed;
}

}  // namespace ulpine
