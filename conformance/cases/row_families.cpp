#include <algorithm>

#include "conformance/cases/families.h"

namespace ulpine {
namespace {

using Row = std::span<double>;

/// Every input of unit scale, and then `shape` applied to each row of the first.
Family byRow(std::string name, void (*shape)(Draft&, Row), Inputs inputs = Inputs::any) {
  const auto fill = [shape](Draft& draft) {
    fillBell(draft);
    for (const Row row : draft.rows()) shape(draft, row);
  };
  return {std::move(name), fill, inputs};
}

void rescale(Row row, double scale, double offset = 0) {
  for (double& x : row) x = x * scale + offset;
}

double& tellingElement(Draft& draft, Row row) { return row[draft.random.tellingIndex(row.size())]; }

/// The last element and two others outweigh the rest, so losing one of them shows at any length.
void raiseSpikes(Draft& draft, Row row) {
  rescale(row, draft.random.oneOf({0, 0.01, 0.01}));
  const double height = draft.random.oneOf({-30, 30, 100});
  row.back() = height;
  for (const double share : {0.7, -0.45}) tellingElement(draft, row) = share * height;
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
  const double eps = draft.scalar("eps"), root = std::sqrt(eps);
  const double each = 1 / std::sqrt(double(row.size()));
  const double scale = draft.random.oneOf({eps * each, root * each, root, eps});
  rescale(row, scale * draft.random.logUniform(0.125, 8));
}

void flattenSome(Draft& draft, Row row) {
  if (draft.random.oneIn(2)) std::ranges::fill(row, draft.random.oneOf({0, 1, 1000 * row[0]}));
}

void plantNan(Draft& draft, Row row) {
  tellingElement(draft, row) = std::numeric_limits<double>::quiet_NaN();
}

/// The last entry and three others carry all the weight, so n ≤ 4 in the bound at any length.
void keepFourLive(Draft& draft, Row row, double rest) {
  std::ranges::fill(row, rest);
  row.back() = draft.random.bell();
  for (int i = 0; i < 3; ++i) {
    const double value = draft.random.bell();
    tellingElement(draft, row) = value;
  }
}

void offsetLogits(Draft& draft, Row row) {
  const double edge = draft.domain.largest - 4;
  rescale(row, 1, draft.random.oneOf({-100, -110, 90, 1000, -1000, -2e4, -2.45e5, -edge, edge}));
}

void raiseOne(Draft& draft, Row row) {
  const double height = draft.random.oneOf({8, 17, 30, 100, 200, 3000});
  tellingElement(draft, row) = height;
}

/// The maximum rises, or falls, in steps a tile long, so an online sum must rescale.
void climb(Draft& draft, Row row) {
  const auto tile = std::size_t(draft.random.powerOfTwo(0, 8));
  const std::size_t steps = row.size() / tile + 1;
  const double rise = draft.random.oneOf({1, 6, 40, 300, -6, -300}) / double(steps);
  for (std::size_t j = 0; j < row.size(); ++j) {
    const std::size_t step = j / tile;
    row[j] = row[j] / 16 + rise * double(step);
  }
}

void maskRun(Draft& draft, Row row) {
  const std::size_t kept = draft.random.tellingIndex(row.size());
  const std::uint64_t side = draft.random.below(3);
  if (side != 0) std::ranges::fill(row.first(kept), -infinity);
  if (side != 1) std::ranges::fill(row.subspan(kept + 1), -infinity);
}

void maskSome(Draft& draft, Row row) {
  const auto tile = std::size_t(draft.random.powerOfTwo(0, 6));
  const std::size_t kept = draft.random.tellingIndex(row.size());
  bool masked = false;
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (j % tile == 0) masked = draft.random.oneIn(2);
    if (masked && j != kept) row[j] = -infinity;
  }
}

void tieTheBest(Draft& draft, Row row) {
  rescale(row, 1, draft.random.oneOf({0, -20}));
  const double best = std::ranges::max(row) + 1;
  for (std::uint64_t i = draft.random.below(4); i < 5; ++i) tellingElement(draft, row) = best;
}

/// Neighbouring numbers of the storage type, which a comparison in fewer bits cannot tell apart.
void crowd(Draft& draft, Row row) {
  const double centre = draft.stored(draft.random.oneOf({1.3, -1.3, 1e-9, 3000}));
  const double spacing = formatOf(draft.type()).ulp(centre);
  for (double& x : row) x = centre + spacing * double(draft.random.below(row.size() / 2 + 2));
}

}  // namespace

Families normFamilies() {
  return Families{byRow("three spikes", raiseSpikes),    byRow("large mean", shiftMean),
                  byRow("one scale a row", scaleAnyhow), byRow("rows near eps", scaleToEps),
                  byRow("flat rows", flattenSome),       byRow("NaN", plantNan, Inputs::special)} +
         generalFamilies();
}

Families logitFamilies() {
  return Families{byRow("four live entries", [](Draft& d, Row row) { keepFourLive(d, row, -150); }),
                  byRow("large offset", offsetLogits),
                  byRow("one high entry", raiseOne),
                  byRow("rising maximum", climb),
                  byRow("spread",
                        [](Draft& d, Row row) {
                          rescale(row, d.random.oneOf({4, 30}));
                        }),
                  byRow("NaN", plantNan, Inputs::special)} +
         generalFamilies();
}

Families maskFamilies() {
  return {
      byRow("four entries above −∞", [](Draft& d, Row row) { keepFourLive(d, row, -infinity); }),
      byRow("−∞ before or after", maskRun), byRow("tiles of −∞", maskSome)};
}

Families rankFamilies() {
  const auto fewLevels = [](Draft& draft, Row row) {
    const double lowest = draft.random.oneOf({-1, -5});
    for (double& x : row) x = lowest + double(draft.random.below(3));
  };
  Families families{byRow("the best last", [](Draft&, Row row) { row.back() = 4; }),
                    byRow("tied best", tieTheBest),
                    byRow("one high entry", raiseOne),
                    byRow("three levels", fewLevels),
                    byRow("near ties", crowd),
                    byRow("large offset", offsetLogits)};
  for (Family& family : families) family.weight = 3;
  return families + generalFamilies();
}

}  // namespace ulpine
