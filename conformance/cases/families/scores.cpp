#include <algorithm>
#include <numeric>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

/// A draft's queries and keys.
class Heads {
 public:
  explicit Heads(Draft& draft)
      : draft_(draft),
        aims_(*draft.op().aims.scores),
        dim(draft.rowLength(aims_.queries)),
        keys(draft.rowLength({aims_.keys.operand, aims_.keyAxes})) {
    fillBell(draft);
  }

  double scale() const {
    return aims_.scale && draft_.scalar(*aims_.scale) != 0 ? draft_.scalar(*aims_.scale) : 1;
  }
  void setScaleToOne() const {
    if (aims_.scale) draft_.setScalar(*aims_.scale, 1);
  }
  std::span<double> queries() const { return draft_[aims_.queries.operand]; }

  void editQueries(const std::function<void(Row)>& edit) const {
    draft_.editRows(aims_.queries, edit);
  }

  /// Edits dimension `at` of each key, given its number.
  void editKeys(std::size_t at, const std::function<double(std::size_t, double)>& edit) const {
    Aim both{aims_.keys.operand, aims_.keyAxes};
    const std::span<double> all = draft_[both.operand];
    const std::vector<double> before(all.begin(), all.end());
    draft_.editRows(both, [](Row row) { std::iota(row.begin(), row.end(), 0.0); });
    const std::vector<double> numbers(all.begin(), all.end());
    std::ranges::fill(all, 0);
    draft_.editRows(aims_.keys, [&](Row key) { key[at % key.size()] = 1; });
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = all[i] == 1 ? edit(std::size_t(numbers[i]), before[i]) : before[i];
  }

  /// Every query is `query` in one dimension and 0 in the rest, so key j scores scale·query·key(j).
  void setScores(double query, const std::function<double(std::size_t)>& key) const {
    const std::size_t at = draft_.random.tellingIndex(dim);
    editQueries([&](Row row) {
      std::ranges::fill(row, 0);
      row[at] = query;
    });
    editKeys(at, [&](std::size_t j, double) { return key(j); });
  }

  /// Every other input, such as the values.
  std::vector<std::span<double>> others() const {
    std::vector<std::span<double>> inputs = draft_.inputs();
    std::erase_if(inputs, [&](std::span<double> one) {
      return one.data() == queries().data() || one.data() == draft_[aims_.keys.operand].data();
    });
    return inputs;
  }

 private:
  Draft& draft_;
  const Scores& aims_;

 public:
  const std::size_t dim, keys;
};

/// Scores of unit scale to which every dimension adds, and one dimension that shuts out all but
/// some keys. The bound then stays that of a short row, so a lost key or term shows at any length.
void fillSomeLive(Draft& draft) {
  const Heads heads(draft);
  rescale(heads.queries(), 1 / (heads.scale() * std::sqrt(double(heads.dim))));
  if (heads.keys <= 64) return;
  std::vector<bool> live(heads.keys);
  live.front() = live.back() = true;
  for (int i = 0; i < 48; ++i) live[draft.random.tellingIndex(heads.keys)] = true;
  heads.editQueries([&](Row row) { row[heads.dim / 2] = 1 / heads.scale(); });
  heads.editKeys(heads.dim / 2, [&](std::size_t j, double x) { return live[j] ? x : x - 150; });
}

/// The last key and a few others carry all the weight, and the scores have one term.
void fillFewLive(Draft& draft) {
  const Heads heads(draft);
  std::vector<double> scores(heads.keys, -150);
  for (int i = 0; i < 4; ++i)
    scores[i == 0 ? heads.keys - 1 : draft.random.tellingIndex(heads.keys)] = 0;
  heads.setScores(1 / heads.scale(),
                  [&](std::size_t j) { return scores[j] + draft.random.bell(); });
}

/// Each key outweighs all before it, so a mask that is off by one gives another row of values.
void fillRising(Draft& draft) {
  const Heads heads(draft);
  const auto tile = std::size_t(draft.random.oneOf({1, 1, 8, 32, 128}));
  const double rise = draft.random.oneOf({0.01, 1, 1, 5, -1, 120});
  heads.setScores(rise / heads.scale(),
                  [&](std::size_t j) { return std::floor(double(j) / double(tile)); });
}

void fillOffset(Draft& draft) {
  const Heads heads(draft);
  const double offset = draft.random.oneOf({-200, 100, -1000, 1000, -2e4, -2.45e5});
  heads.setScaleToOne();
  heads.setScores(16, [&](std::size_t) { return (offset + draft.random.bell()) / 16; });
  for (const std::span<double> values : heads.others()) rescale(values, 1.0 / 16, 1);
}

/// Equal scores beyond any finite stand-in for −∞. Powers of two, so that no honest form rounds
/// them.
void fillVast(Draft& draft) {
  const Heads heads(draft);
  const double top = draft.domain.largest < 0x1p20 ? 0x1p15 : 0x1p20, sign = draft.random.sign();
  heads.setScaleToOne();
  heads.setScores(top, [&](std::size_t) { return sign * top; });
}

void fillPeaked(Draft& draft) {
  const Heads heads(draft);
  rescale(heads.queries(), draft.random.oneOf({0.01, 4, 30}));
}

void fillWideValues(Draft& draft) {
  for (const std::span<double> values : Heads(draft).others()) {
    for (double& value : values) {
      const double magnitude = draft.random.logUniform(draft.domain.smallest, draft.domain.largest);
      value = draft.random.sign() * magnitude;
    }
  }
}

void fillEqualWeights(Draft& draft) {
  fillSmallIntegers(draft);
  const Scores& aims = *draft.op().aims.scores;
  std::ranges::fill(draft[(draft.random.oneIn(2) ? aims.queries : aims.keys).operand], 0);
}

}  // namespace

Families scoreFamilies() {
  return {{"some live keys", fillSomeLive},
          {"unit scale", fillBell, Inputs::independent, 2},
          {"few live keys", fillFewLive, Inputs::any, 3},
          {"rising scores", fillRising, Inputs::any, 3},
          {"scores far from 0", fillOffset, Inputs::any, 2},
          {"vast equal scores", fillVast},
          {"peaked", fillPeaked, Inputs::any, 2},
          {"equal weights", fillEqualWeights},
          {"values of every scale", fillWideValues}};
}

}  // namespace ulpine
