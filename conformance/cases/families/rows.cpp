#include <algorithm>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

double& tellingElement(Draft& draft, Row row) { return row[draft.random.tellingIndex(row.size())]; }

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

/// Two neighbours from the far ends of the type, where a starting value or a sentinel would be.
void fillExtremes(Draft& draft) {
  const double top = formatOf(draft.type()).largest();
  const std::array rising{-infinity, -infinity, -top, -top / 2, -0.0, 0.0, top, infinity, infinity};
  fillBell(draft);
  draft.clamped = false;
  draft.editRows(draft.anyAim(Hazard::ranks), [&](Row row) {
    const std::size_t low = draft.random.below(rising.size() - 1);
    std::ranges::fill(row, rising[low]);
    for (std::uint64_t i = draft.random.below(3); i < 3; ++i)
      tellingElement(draft, row) = rising[low + 1];
  });
}

/// Whether the op's definition says that the operand may hold that infinity.
bool mayHold(const Op& op, std::size_t operand, double infinite) {
  const std::optional<Range>& range = op.ranges[operand];
  const Syntax* end = range && range->stated ? infinite < 0 ? &range->low : &range->high : nullptr;
  return end && toText(*end) == (infinite < 0 ? "-inf" : "inf");
}

Family masking(Hazard hazard, std::string name, void (*mask)(Draft&, Row)) {
  return {std::move(name), [=](Draft& draft) {
            fillBell(draft);
            std::vector<Aim> aims = draft.op().aims.byHazard.at(hazard);
            std::erase_if(
                aims, [&](const Aim& aim) { return !mayHold(draft.op(), aim.operand, -infinity); });
            draft.editRows(aims[draft.random.below(aims.size())],
                           [&](Row row) { mask(draft, row); });
          }};
}

}  // namespace

Family byRow(Hazard hazard, std::string name, void (*shape)(Draft&, Row), Inputs inputs) {
  const auto fill = [=](Draft& draft) {
    fillBell(draft);
    std::vector<Aim> aims = draft.op().aims.byHazard.at(hazard);
    // An operand with rows both ways gets one of them.
    std::rotate(aims.begin(), aims.begin() + std::ptrdiff_t(draft.random.below(aims.size())),
                aims.end());
    std::vector<bool> shaped(draft.op().operands.size());
    for (const Aim& aim : aims) {
      if (shaped[aim.operand]) continue;
      shaped[aim.operand] = true;
      // What is added to a row would spoil its shape, so it is mostly left out.
      const bool leftOut = aim.follows && !draft.random.oneIn(3);
      draft.editRows(aim, [&](Row row) { leftOut ? rescale(row, 0) : shape(draft, row); });
    }
  };
  return {std::move(name), fill, inputs};
}

void rescale(Row row, double scale, double offset) {
  for (double& x : row) x = scale == 0 ? offset : x * scale + offset;
}

Family plantedNan(Hazard hazard) { return byRow(hazard, "NaN", plantNan, Inputs::special); }

Families logitFamilies() {
  constexpr Hazard logits = Hazard::logits;
  return {byRow(logits, "four live entries", [](Draft& d, Row row) { keepFourLive(d, row, -150); }),
          byRow(logits, "large offset", offsetLogits),
          byRow(logits, "one high entry", raiseOne),
          byRow(logits, "rising maximum", climb),
          byRow(logits, "spread",
                [](Draft& d, Row row) {
                  rescale(row, d.random.oneOf({4, 30}));
                }),
          plantedNan(logits)};
}

Families maskFamilies(const Op& op, Hazard hazard) {
  if (std::ranges::none_of(op.aims.byHazard.at(hazard),
                           [&](const Aim& aim) { return mayHold(op, aim.operand, -infinity); }))
    return {};
  return {masking(hazard, "four entries above −∞",
                  [](Draft& d, Row row) { keepFourLive(d, row, -infinity); }),
          masking(hazard, "−∞ before or after", maskRun), masking(hazard, "tiles of −∞", maskSome)};
}

Families rankFamilies(const Op& op) {
  constexpr Hazard ranks = Hazard::ranks;
  const auto fewLevels = [](Draft& draft, Row row) {
    const double lowest = draft.random.oneOf({-1, -5});
    for (double& x : row) x = lowest + double(draft.random.below(3));
  };
  const auto bothEnds = [](Draft& draft, Row row) {
    tellingElement(draft, row) = -4;
    row.back() = row.size() > 2 && draft.random.oneIn(4) ? -5 : 4;
  };
  Families families{
      byRow(ranks, "the best last", bothEnds),  byRow(ranks, "tied best", tieTheBest),
      byRow(ranks, "one high entry", raiseOne), byRow(ranks, "three levels", fewLevels),
      byRow(ranks, "near ties", crowd),         byRow(ranks, "large offset", offsetLogits)};
  for (Family& family : families) family.weight = 3;
  const auto holdsBoth = [&](const Aim& aim) {
    return mayHold(op, aim.operand, -infinity) && mayHold(op, aim.operand, infinity);
  };
  if (std::ranges::all_of(op.aims.byHazard.at(ranks), holdsBoth))
    families.push_back({"extremes", fillExtremes, Inputs::any, 8});
  return families;
}

Families chainFamilies() {
  const auto fewFactors = [](Draft& draft, Row row) {
    for (double& x : row) x = draft.random.sign();
    row.back() *= 1.5;
    for (int i = 0; i < 4; ++i) tellingElement(draft, row) *= draft.random.uniform(0.5, 2);
  };
  const auto nearOne = [](Draft&, Row row) {
    rescale(row, 0.25 / std::sqrt(double(row.size())), 1);
  };
  return {byRow(Hazard::factors, "few factors a row", fewFactors),
          byRow(Hazard::factors, "factors near 1", nearOne)};
}

}  // namespace ulpine
