#include <algorithm>
#include <bit>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

/// A draft's logits[rows, cols] and labels[rows].
struct Labelled {
  explicit Labelled(Draft& draft)
      : draft(draft),
        aim(draft.op().aims.byHazard.at(Hazard::logits).front()),
        operand(*labelsOf(draft.op())),
        labels(draft[operand]),
        cols(draft.rowLength(aim)),
        lowest(draft.valuesOf(operand).low) {
    draft.markDone(operand);
  }

  void editRows(const std::function<void(std::size_t, Row)>& edit) const {
    std::size_t r = 0;
    draft.editRows(aim, [&](Row row) { edit(r++, row); });
  }

  /// The likeliest class, whose loss cancels; the least likely, whose probability underflows; the
  /// last; or another.
  double someClass(Row row) const {
    switch (draft.random.below(6)) {
      case 0: return double(std::ranges::max_element(row) - row.begin());
      case 1: return double(std::ranges::min_element(row) - row.begin());
      case 2: return double(cols - 1);
      case 3: return double(draft.random.below(cols));
      default: return double(draft.random.tellingIndex(cols));
    }
  }

  /// The last row, and a few others.
  std::vector<std::size_t> tellingRows() const {
    const std::size_t rows = labels.size();
    return {rows - 1, draft.random.tellingIndex(rows), draft.random.tellingIndex(rows),
            draft.random.below(rows)};
  }

  Draft& draft;
  const Aim& aim;
  std::size_t operand;
  std::span<double> labels;
  std::size_t cols;
  double lowest;
};

/// Every row counts, but nearly all cost nothing, so the few that do stand out in a sum of any
/// length and in any type. Each has three live classes, the last among them.
void fillFewCostly(Draft& draft) {
  fillBell(draft);
  const Labelled all(draft);
  const std::vector<std::size_t> costly = all.tellingRows();
  all.editRows([&](std::size_t r, Row row) {
    const std::size_t label = draft.random.tellingIndex(all.cols);
    std::ranges::fill(row, -150);
    row[label] = 0;
    all.labels[r] = double(label);
    if (std::ranges::count(costly, r) == 0) return;
    for (const std::size_t c : {all.cols - 1, draft.random.tellingIndex(all.cols)})
      row[c] = 2 + draft.random.bell();
  });
  all.labels.back() = double(all.cols - 1);  // The first to overflow a narrow index.
}

/// Rows cost about the same, in one term each, so any one of a thousand shows. Of more rows than
/// that, only the first and last of each block cost anything.
void fillEquallyCostly(Draft& draft) {
  fillBell(draft);
  const Labelled all(draft);
  const std::size_t block = std::bit_ceil(all.labels.size() / 512);
  all.editRows([&](std::size_t r, Row row) {
    for (double& x : row) x = -120 - draft.random.uniform(0, 8);
    const std::size_t best = draft.random.tellingIndex(all.cols);
    row[best] = 0;
    all.labels[r] = double((r + 1) % block < 2 ? (best + 1) % all.cols : best);
  });
}

void fillFewLabelled(Draft& draft) {
  fillBell(draft);
  const Labelled all(draft);
  chooseLabels(draft, 1 - draft.random.oneOf({0, 100}) / (100 + double(all.labels.size())));
  const std::vector<std::size_t> labelled = all.tellingRows();
  all.editRows([&](std::size_t r, Row row) {
    if (std::ranges::count(labelled, r) != 0) all.labels[r] = all.someClass(row);
  });
}

/// A prompt before the labelled rows, padding after them, or nothing labelled at all.
void fillIgnoredRun(Draft& draft) {
  fillBell(draft);
  const Labelled all(draft);
  chooseLabels(draft, 0);
  const std::size_t edge = draft.random.tellingIndex(all.labels.size());
  const std::uint64_t side = draft.random.below(3);
  const double negative = negativeIndex(draft, all.lowest);
  if (side != 0) std::ranges::fill(all.labels.first(edge), negative);
  if (side != 1) std::ranges::fill(all.labels.subspan(edge), negative);
}

}  // namespace

std::optional<std::size_t> labelsOf(const Op& op) {
  if (!op.aims.has(Hazard::logits) || !op.formula) return std::nullopt;
  const Aim& aim = op.aims.byHazard.at(Hazard::logits).front();
  if (aim.axes.size() != 1) return std::nullopt;
  std::vector<std::string> others = op.operands[aim.operand].extentTexts();
  others.erase(others.begin() + std::ptrdiff_t(aim.axes[0]));
  Sizes unlike;
  for (std::size_t i = 0; i < op.sizes.size(); ++i) unlike.push_back(1000 + 37 * i);
  const std::vector<Interval> values = op.valuesAt(unlike, op.usualScalars());
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const Operand& operand = op.operands[i];
    const bool picks =
        values[i].low <= 0 &&
        values[i].high + 1 == valueAt(op.operands[aim.operand].extents[aim.axes[0]], unlike);
    if (!operand.isFloating() && operand.isRead() && operand.extentTexts() == others && picks)
      return i;
  }
  return std::nullopt;
}

void chooseLabels(Draft& draft, double ignored) {
  const Labelled all(draft);
  all.editRows([&](std::size_t r, Row row) {
    all.labels[r] = all.lowest < 0 && draft.random.uniform(0, 1) < ignored
                        ? negativeIndex(draft, all.lowest)
                        : all.someClass(row);
  });
}

Families labelFamilies(const Op& op) {
  Families families{{"few costly rows", fillFewCostly}, {"equally costly rows", fillEquallyCostly}};
  const std::optional<Range>& range = op.ranges[*labelsOf(op)];
  if (!range || !range->low.is(Operator::negate)) return families;
  return families + Families{{"few labelled rows", fillFewLabelled},
                             {"a run of ignored rows", fillIgnoredRun}};
}

}  // namespace ulpine
