#include "conformance/cases/labels.h"

#include <algorithm>
#include <bit>

namespace ulpine {
namespace {

/// Not only the two that libraries use, and some whose low 8 or 16 bits look like a class.
double negativeLabel(Draft& draft) {
  return draft.random.oneOf({-1, -1, -1, -100, -100, -2, -256, -65536, -0x1p31});
}

/// The likeliest class, whose loss cancels; the least likely, whose probability underflows; the
/// last; or another.
double someClass(Draft& draft, std::span<const double> row) {
  switch (draft.random.below(6)) {
    case 0: return double(std::ranges::max_element(row) - row.begin());
    case 1: return double(std::ranges::min_element(row) - row.begin());
    case 2: return double(row.size() - 1);
    case 3: return double(draft.random.below(row.size()));
    default: return double(draft.random.tellingIndex(row.size()));
  }
}

/// Each row is ignored with the probability `ignored`.
void chooseLabels(Draft& draft, double ignored) {
  auto label = draft["labels"].begin();
  for (const auto row : draft.rows()) {
    *label++ = draft.random.uniform(0, 1) < ignored ? negativeLabel(draft) : someClass(draft, row);
  }
}

/// The last row, and a few others.
std::vector<std::size_t> tellingRows(Draft& draft) {
  const std::size_t rows = draft.size("rows");
  return {rows - 1, draft.random.tellingIndex(rows), draft.random.tellingIndex(rows),
          draft.random.below(rows)};
}

/// Every row counts, but nearly all cost nothing, so the few that do stand out in a sum of any
/// length and in any type. Each has three live classes, the last among them.
void fillFewCostly(Draft& draft) {
  const auto rows = draft.rows();
  const auto labels = draft["labels"];
  const std::size_t cols = draft.size("cols");
  std::ranges::fill(draft.main(), -150);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::size_t label = draft.random.tellingIndex(cols);
    rows[r][label] = 0;
    labels[r] = double(label);
  }
  for (const std::size_t r : tellingRows(draft)) {
    for (const std::size_t c : {cols - 1, draft.random.tellingIndex(cols)}) {
      rows[r][c] = 2 + draft.random.bell();
    }
  }
  labels.back() = double(cols - 1);  // The first to overflow a narrow index.
}

/// Rows cost about the same, in one term each, so any one of a thousand shows. Of more rows than
/// that, only the first and last of each block cost anything.
void fillEquallyCostly(Draft& draft) {
  const std::size_t cols = draft.size("cols");
  const std::size_t block = std::bit_ceil(draft.size("rows") / 512);
  std::size_t r = 0;
  for (const auto row : draft.rows()) {
    for (double& x : row) x = -120 - draft.random.uniform(0, 8);
    const std::size_t best = draft.random.tellingIndex(cols);
    row[best] = 0;
    const bool costly = (r + 1) % block < 2;
    draft["labels"][r++] = double(costly ? (best + 1) % cols : best);
  }
}

void fillFewLabelled(Draft& draft) {
  fillBell(draft);
  chooseLabels(draft, 1 - draft.random.oneOf({0, 100}) / (100 + double(draft.size("rows"))));
  const auto rows = draft.rows();
  for (const std::size_t r : tellingRows(draft)) draft["labels"][r] = someClass(draft, rows[r]);
}

/// A prompt before the labelled rows, padding after them, or nothing labelled at all.
void fillIgnoredRun(Draft& draft) {
  fillBell(draft);
  chooseLabels(draft, 0);
  const auto labels = draft["labels"];
  const std::size_t edge = draft.random.tellingIndex(labels.size());
  const std::uint64_t side = draft.random.below(3);
  const double negative = negativeLabel(draft);
  if (side != 0) std::ranges::fill(labels.first(edge), negative);
  if (side != 1) std::ranges::fill(labels.subspan(edge), negative);
}

}  // namespace

Families labelledFamilies() {
  Families logits = logitFamilies();
  for (Family& family : logits) {
    family.fill = [fill = family.fill](Draft& draft) {
      fill(draft);
      chooseLabels(draft, draft.random.oneOf({0, 0, 0.1, 0.5}));
    };
  }
  return Families{{"few costly rows", fillFewCostly},
                  {"equally costly rows", fillEquallyCostly},
                  {"few labelled rows", fillFewLabelled},
                  {"a run of ignored rows", fillIgnoredRun}} +
         logits;
}

bool labelsInRange(const Case& subject) {
  return allWithin(subject["labels"], -infinity, double(subject.size("cols")) - 1);
}

}  // namespace ulpine
