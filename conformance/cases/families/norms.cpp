#include <algorithm>
#include <numeric>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

double epsOf(const Draft& draft) {
  const auto scalar = epsScalarOf(draft.op());
  return scalar ? draft.scalar(*scalar) : draft.op().aims.smallConstant;
}

/// The last element and two others outweigh the rest, so losing one of them shows at any length.
void raiseSpikes(Draft& draft, Row row) {
  rescale(row, draft.random.oneOf({0, 0.01, 0.01}));
  const double height = draft.random.oneOf({-30, 30, 100});
  row.back() = height;
  for (const double share : {0.7, -0.45})
    row[draft.random.tellingIndex(row.size())] = share * height;
}

void shiftMean(Draft& draft, Row row) {
  const double deviation = draft.random.oneOf({1, 1, 0.003, 4});
  const double ratio = draft.random.oneOf({3, 100, 1e3, -1e3, 1e4, 4e4});
  rescale(row, deviation, deviation * ratio);
}

void scaleAnyhow(Draft& draft, Row row) {
  rescale(row, draft.random.logUniform(draft.domain.smallest, draft.domain.largest));
}

/// eps meets a norm, a sum of squares or a mean square, depending on the op and on the mistake.
void scaleToEps(Draft& draft, Row row) {
  const double eps = epsOf(draft), root = std::sqrt(eps);
  const double each = 1 / std::sqrt(double(row.size()));
  const double scale = draft.random.oneOf({eps * each, root * each, root, eps});
  rescale(row, scale * draft.random.logUniform(0.125, 8));
}

void flattenSome(Draft& draft, Row row) {
  if (draft.random.oneIn(2)) std::ranges::fill(row, draft.random.oneOf({0, 1, 1000 * row[0]}));
}

void setNorm(Row row, double target) {
  rescale(row, target / std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0)));
}

/// H counts only non-zero squares, so these rows prove lost precision at any length.
void keepFewSquares(Draft& draft, Row row) {
  std::ranges::fill(row, 0);
  for (std::uint64_t i = draft.random.below(4); i < 4; ++i) {
    const double value = draft.random.uniform(1, 2);
    row[draft.random.tellingIndex(row.size())] = draft.random.sign() * value;
  }
}

/// A test of the norm against eps, or of its square by mistake, goes each way in neighbouring rows.
void setBesideEps(Draft& draft, Row row) {
  // The storage type must be able to hold a row that small.
  const double least = 4 * draft.domain.smallest * std::sqrt(double(row.size()));
  if (const auto scalar = epsScalarOf(draft.op()))
    draft.setScalar(*scalar, std::max(epsOf(draft), least));
  const double eps = epsOf(draft), threshold = draft.random.oneOf({eps, eps, std::sqrt(eps)});
  const double gap = draft.random.powerOfTwo(-14, -1), side = draft.random.oneOf({-1, -1, 0, 1, 1});
  setNorm(row, threshold * (1 + side * gap));
}

/// A kernel may skip a row that looks normalised already.
void setNearlyUnit(Draft& draft, Row row) {
  const double gap = draft.random.powerOfTwo(-20, -6);
  setNorm(row, 1 + draft.random.sign() * gap);
}

}  // namespace

std::optional<std::size_t> epsScalarOf(const Op& op) {
  const auto least = std::ranges::min_element(op.scalars, {}, &Scalar::usual);
  if (least == op.scalars.end() || !(least->usual > 0 && least->usual <= 1e-3)) return std::nullopt;
  return least - op.scalars.begin();
}

Families normFamilies(const Op& op) {
  constexpr Hazard squares = Hazard::squares;
  Families families{byRow(squares, "three spikes", raiseSpikes),
                    byRow(squares, "large mean", shiftMean),
                    byRow(squares, "one scale a row", scaleAnyhow),
                    byRow(squares, "flat rows", flattenSome),
                    byRow(squares, "few terms a row", keepFewSquares),
                    byRow(squares, "norm beside 1", setNearlyUnit),
                    plantedNan(squares)};
  if (!epsScalarOf(op) && op.aims.smallConstant == 0) return families;
  return families + Families{byRow(squares, "rows near eps", scaleToEps),
                             byRow(squares, "norm beside eps", setBesideEps)};
}

}  // namespace ulpine
