#include "conformance/oracle/drift.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

/// One number at four scalings. A kernel may scale its terms before it adds them, and then they
/// round differently: ones add up exactly, and a normalised constant does not.
using Scaled = float __attribute__((vector_size(16)));
constexpr Scaled scalings{1, 0.70710678F, 0.57721566F, 0.91596559F};

/// Shorter sums stay within 16σ in any order.
constexpr std::size_t fewestTerms = 32;

Scaled larger(Scaled a, Scaled b) { return a > b ? a : b; }

struct Lane {
  Scaled sum{}, error{}, farthest{};

  /// `splitter` is 2^(24 − p) + 1 for an accumulator of p bits, or 0 for f32.
  void add(Scaled term, float splitter) {
    // Knuth's two-sum gives the rounding error, and Veltkamp's split the nearest p bits.
    Scaled next = sum + term;
    const Scaled taken = next - sum;
    error += (sum - (next - taken)) + (term - taken);
    if (splitter != 0) {
      const Scaled wide = next * splitter, narrow = wide - (wide - next);
      error += next - narrow;
      next = narrow;
    }
    sum = next;
    farthest = larger(farthest, larger(error, -error));
  }
};

/// The terms in f32, over a power of two that keeps them in its range.
struct Normalised {
  explicit Normalised(std::span<const double> all) {
    for (const double term : all) unit = std::max(unit, std::abs(term));
    if (all.size() < fewestTerms || !(unit > 0x1p-500 && unit < infinity)) return;
    unit = std::ldexp(1.0, std::ilogb(unit));
    terms.resize(all.size());
    // Far smaller terms would only bring slow subnormals.
    std::ranges::transform(all, terms.begin(), [inverse = 1 / unit](double term) {
      return std::abs(term * inverse) > 0x1p-60 ? float(term * inverse) : 0;
    });
  }

  double restored(Scaled errors) const {
    errors /= scalings;
    return terms.empty() ? 0 : unit * std::max({errors[0], errors[1], errors[2], errors[3]});
  }

  double unit = 0;
  std::vector<float> terms;
};

double rescalingsFrom(auto first, const auto& last) {
  double top = 0, partial = 0, rescaled = 0;
  for (; first != last; ++first) {
    if (std::abs(*first) > top) rescaled += partial;
    top = std::max(top, std::abs(*first));
    partial += std::abs(*first);
  }
  return rescaled;
}

}  // namespace

double driftOfSum(std::span<const double> terms, Precision accumulator) {
  const Normalised normalised(terms);
  const std::vector<float>& t = normalised.terms;
  const int precision = formatOf(accumulator).precision;
  const float splitter = precision < 24 ? std::ldexp(1.0F, 24 - precision) + 1 : 0;
  Lane forwards, backwards;
  for (std::size_t i = 0; i < t.size(); ++i) {
    forwards.add(t[i] * scalings, splitter);
    backwards.add(t[t.size() - 1 - i] * scalings, splitter);
  }
  Scaled worst = larger(forwards.farthest, backwards.farthest);
  // Data whose period divides the number of lanes gives each lane a constant. Lanes' errors are
  // added by magnitude, so one of these counts stands for those a few times smaller.
  std::vector<Lane> lanes;
  for (const std::size_t count : {2, 3, 8, 48, 64, 512}) {
    if (t.size() < fewestTerms * count) break;
    lanes.assign(count, {});
    for (std::size_t i = 0, lane = 0; i < t.size(); ++i, lane = lane + 1 == count ? 0 : lane + 1)
      lanes[lane].add(t[i] * scalings, splitter);
    Scaled all{};
    for (const Lane& lane : lanes) all += lane.farthest;
    worst = larger(worst, all);
  }
  return normalised.restored(worst);
}

double driftOfRunningMean(std::span<const double> terms) {
  const Normalised normalised(terms);
  Scaled mean{}, farthest{};
  double sum = 0;
  float count = 0;
  for (const float term : normalised.terms) {
    sum += term;
    mean += (term * scalings - mean) / ++count;
    const Scaled error = (mean - float(sum / count) * scalings) * count;
    farthest = larger(farthest, larger(error, -error));
  }
  return normalised.restored(farthest);
}

double rescaledWeightOf(std::span<const double> weights) {
  return std::max(rescalingsFrom(weights.begin(), weights.end()),
                  rescalingsFrom(weights.rbegin(), weights.rend()));
}

bool isPatterned(std::span<const double> values) {
  // On independent roundings, drift comes to 1 or 2σ.
  constexpr double mostSigmas = 3;
  const auto drifts = [](std::span<const double> terms) {
    double sum = 0, squares = 0;
    for (const double term : terms) sum += term, squares += term * term;
    const double typical = u * std::sqrt(double(terms.size()) * (sum * sum / 3 + squares / 6));
    return driftOfSum(terms, Precision::f32) > mostSigmas * typical;
  };
  std::vector<double> magnitudes(values.size());
  std::ranges::transform(values, magnitudes.begin(), [](double x) { return std::abs(x); });
  return drifts(values) || drifts(magnitudes);
}

double sharedErrorOf(std::span<const double> values, std::span<const double> errors,
                     std::span<const double> weights) {
  // Each group of equal values goes to a random bucket with a random sign, so that on average the
  // buckets' squares add up as the groups' do.
  std::vector<double> buckets(std::bit_ceil(std::min<std::size_t>(4 * values.size(), 4096)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(errors[i] > 0) || weights[i] == 0) continue;
    const double binade =
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(errors[i]) >> 52 << 52);
    const double group = std::floor(std::abs(values[i]) / (8 * binade)) * binade;
    const std::uint64_t hash = reference::splitMix(std::bit_cast<std::uint64_t>(group)).second;
    buckets[hash & (buckets.size() - 1)] +=
        ((hash >> 63 != 0) == (values[i] < 0) ? 1 : -1) * errors[i] * weights[i];
  }
  double squares = 0;
  for (const double bucket : buckets) squares += bucket * bucket;
  return std::sqrt(squares);
}

}  // namespace ulpine
