#include <algorithm>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

/// Each row of one operand has a few terms, so H is a few roundings at any length.
void fillSparseProbe(Draft& draft, int terms) {
  const bool oneSign = draft.random.oneIn(2);
  const auto full = [&] {
    const double magnitude = draft.random.uniform(1, 2);
    return oneSign ? magnitude : draft.random.sign() * magnitude;
  };
  draft.fill(full);
  for (std::size_t i = 0; i < draft.op().operands.size(); ++i) {
    if (draft.op().operands[i].role == Operand::Role::updated && draft.random.oneIn(2))
      std::ranges::fill(draft[i], 0);
  }
  draft.editRows(draft.anyAim(Hazard::terms), [&](Row row) {
    std::ranges::fill(row, 0);
    for (int i = 0; i < terms; ++i) row[draft.random.tellingIndex(row.size())] = full();
  });
}

/// What is added to all but cancels the sum, so that even a 16-bit result shows one lost term.
void fillBalancedIntegers(Draft& draft) {
  fillSmallIntegers(draft);
  drawIntegers(draft);
  const Expectation results = draft.made().expect({});
  auto result = results.begin();
  for (std::size_t i = 0; i < draft.op().operands.size(); ++i) {
    if (!draft.op().operands[i].isWritten()) continue;
    const std::vector<Estimate>& sums = (result++)->elements;
    for (std::size_t at = 0; at < draft[i].size() && draft.op().operands[i].isFloating(); ++at) {
      if (sums[at].bound == 0 && std::isfinite(sums[at].value))
        draft[i][at] += draft[i][at] - sums[at].value;
    }
  }
}

/// Sums of unit scale, on which a function after them is still steep.
void fillModerateSums(Draft& draft) {
  fillBell(draft);
  std::vector<bool> scaled(draft.op().operands.size());
  for (const Aim& aim : draft.op().aims.byHazard.at(Hazard::terms)) {
    if (scaled[aim.operand]) continue;
    scaled[aim.operand] = true;
    rescale(draft[aim.operand], 1 / std::sqrt(std::sqrt(double(draft.rowLength(aim)))));
  }
}

/// Most of one operand of a dot product lies along the other, so what is left of a projection
/// shows.
void fillNearlyParallel(Draft& draft) {
  fillBell(draft);
  const std::vector<Aim>& aims = draft.op().aims.byHazard.at(Hazard::terms);
  const auto second = std::ranges::find_if(aims, &Aim::follows);
  const auto a = draft[std::prev(second)->operand], b = draft[second->operand];
  const double along = draft.random.oneOf({1, -3, 100}), across = draft.random.oneOf({0, 1e-3, 1});
  for (std::size_t at = 0; at < std::min(a.size(), b.size()); ++at)
    b[at] = along * a[at] + across * b[at];
}

void fillCancelling(Draft& draft) {
  fillWide(draft);
  const std::vector<Aim>& aims = draft.op().aims.byHazard.at(Hazard::opposed);
  const std::size_t pair = 2 * draft.random.below(aims.size() / 2);
  const auto a = draft[aims[pair].operand], b = draft[aims[pair + 1].operand];
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double nearlyOne = 1 + 0x1p-7 * draft.random.bell();
    b[i] = draft.random.sign() * a[i] * nearlyOne;
  }
}

}  // namespace

Families termFamilies(const Op& op) {
  Families families;
  if (op.aims.bendsSums)
    families.push_back({"sums of unit scale", fillModerateSums, Inputs::independent, 2});
  if (std::ranges::count(op.operands, Operand::Role::updated, &Operand::role) != 0)
    families.push_back({"balanced integers", fillBalancedIntegers});
  families =
      families + Families{{"small integers", fillSmallIntegers},
                          {"one term a row", [](Draft& draft) { fillSparseProbe(draft, 1); }},
                          {"two terms a row", [](Draft& draft) { fillSparseProbe(draft, 2); }},
                          {"four terms a row", [](Draft& draft) { fillSparseProbe(draft, 4); }}};
  const std::vector<Aim>& aims = op.aims.byHazard.at(Hazard::terms);
  if (!aims.front().follows && std::ranges::any_of(aims, &Aim::follows))
    families.push_back({"nearly parallel rows", fillNearlyParallel});
  return families;
}

Families opposedFamilies() { return {{"cancelling", fillCancelling}}; }

}  // namespace ulpine
