#include "conformance/cases/l2_families.h"

#include <algorithm>
#include <numeric>

namespace ulpine {
namespace {

void setNorm(std::span<double> row, double target) {
  const double norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  for (double& x : row) x *= target / norm;
}

/// H counts only non-zero squares, so these rows prove lost precision at any length.
void fillFewTerms(Draft& draft) {
  fillBell(draft);
  for (const auto row : draft.rows()) {
    std::ranges::fill(row, 0);
    for (std::uint64_t i = draft.random.below(4); i < 4; ++i) {
      const double value = draft.random.uniform(1, 2);
      row[draft.random.tellingIndex(row.size())] = draft.random.sign() * value;
    }
  }
}

/// A test of the norm against eps, or of its square by mistake, goes each way in neighbouring rows.
void fillBesideEps(Draft& draft) {
  fillBell(draft);
  // The storage type must be able to hold a row that small.
  const double least = 4 * draft.domain.smallest * std::sqrt(double(draft.rows()[0].size()));
  const Scalar& range = draft.op().scalars[draft.op().scalarIndex("eps")];
  draft.setScalar("eps", std::min(std::max(draft.scalar("eps"), least), range.high));
  const double eps = draft.scalar("eps");
  for (const auto row : draft.rows()) {
    const double threshold = draft.random.oneOf({eps, eps, std::sqrt(eps)});
    const double gap = draft.random.powerOfTwo(-14, -1),
                 side = draft.random.oneOf({-1, -1, 0, 1, 1});
    setNorm(row, threshold * (1 + side * gap));
  }
}

/// A kernel may skip a row that looks normalised already.
void fillNearlyUnit(Draft& draft) {
  fillBell(draft);
  for (const auto row : draft.rows()) {
    const double gap = draft.random.powerOfTwo(-20, -6);
    setNorm(row, 1 + draft.random.sign() * gap);
  }
}

}  // namespace

Families l2Families() {
  return normFamilies() + Families{{"few terms a row", fillFewTerms},
                                   {"norm beside eps", fillBesideEps},
                                   {"norm beside 1", fillNearlyUnit}};
}

}  // namespace ulpine
