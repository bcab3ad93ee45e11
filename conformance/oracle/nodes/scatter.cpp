// Writing, or adding, at positions that other nodes give.
#include "conformance/oracle/nodes/choice.h"
#include "conformance/oracle/nodes/rule.h"
#include "conformance/oracle/nodes/summation.h"

namespace ulpine {
namespace {

/// Calls `land(cell, value)` for each value that goes into `box`, where `cell` counts its cells.
void forEachLanding(const Node& node, const Box& box, Evaluator& evaluator, auto land) {
  Box loops = evaluator.withInner(node, box);
  const Strides dense = denseStrides(box);
  std::vector<Strides> arrays{dense};
  arrays[0].resize(loops.size());
  for (const int axis : node.powers) loops[axis].count = 1;
  if (volumeOf(loops) == 0) return;
  // The value, the condition, and each position.
  std::vector<Cells> cells{evaluator.cellsOf(node.arguments[1], loops),
                           evaluator.cellsOf(node.arguments[2], loops)};
  for (std::size_t i = 3; i < node.arguments.size(); i += 2)
    cells.push_back(evaluator.cellsOf(node.arguments[i], loops));
  for (const Cells& array : cells) arrays.push_back(array.strides);
  // Runs go along an axis that is kept, if one is long, so that most of them miss the box at once.
  const std::size_t rank = box.size();
  std::rotate(loops.begin(), loops.begin() + std::ptrdiff_t(rank), loops.end());
  for (Strides& strides : arrays)
    std::rotate(strides.begin(), strides.begin() + std::ptrdiff_t(rank), strides.end());
  for (Runs runs(loops, std::move(arrays), 0); runs.next();) {
    for (std::int64_t i = 0; i < runs.length(); ++i) {
      const auto cellOf = [&](std::size_t a) -> const Cell& {
        return cells[a].data[runs.offset(a + 1) + i * runs.step(a + 1)];
      };
      std::ptrdiff_t cell = runs.offset(0) + i * runs.step(0);
      bool lands = cellOf(1).value != 0;
      for (std::size_t p = 0; p < node.powers.size() && lands; ++p) {
        const Span span = box[node.powers[p]];
        const double place = cellOf(p + 2).value - double(span.first);
        lands = place >= 0 && place < double(span.count);
        if (lands) cell += std::ptrdiff_t(place) * dense[node.powers[p]];
        if (!lands && runs.step(p + 3) == 0) i = runs.length();
      }
      if (lands) land(cell, cellOf(0));
    }
  }
}

void evaluateScatter(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Cells made = Cells::denseOver(box);
  forEachCell(
      box, [](Cell& to, const Cell& from) { to = from; }, made,
      evaluator.cellsOf(node.arguments[0], box));
  const auto count = std::size_t(volumeOf(box));
  const auto addUp = [&](auto sums) {
    for (std::size_t i = 0; i < count; ++i) sums[i].add(made.data[i]);
    forEachLanding(node, box, evaluator,
                   [&](std::ptrdiff_t cell, const Cell& value) { sums[cell].add(value); });
    Summation summation(node, 0, evaluator.setting);
    std::ranges::transform(sums, made.data, std::ref(summation));
  };
  if (node.op == Operator::add) {
    evaluator.setting.withDrift ? addUp(std::vector<KeptSummands>(count))
                                : addUp(std::vector<Summands>(count));
  } else {
    std::vector<bool> written(count);
    forEachLanding(node, box, evaluator, [&](std::ptrdiff_t cell, const Cell& value) {
      made.data[cell] = written[cell] ? either(value, made.data[cell], true) : value;
      written[cell] = true;
    });
  }
  forEachCell(
      box, [](Cell& to, const Cell& from) { to = from; }, out, made);
}

}  // namespace

const Rule scatterRule{
    .evaluate = evaluateScatter,
    .derivation = [](const Node& node) -> std::string_view {
      return node.op == Operator::add
                 ? derivationOfSummation(node)
                 : "Where several values are written to one place, any of them may stay.";
    },
    .hazards =
        [](const Node& node) {
          return node.op == Operator::add ? std::vector{Hazard::terms} : std::vector<Hazard>();
        }};

}  // namespace ulpine
