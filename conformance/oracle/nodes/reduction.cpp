#include "conformance/oracle/nodes/reduction.h"

namespace ulpine {
namespace {

constexpr double cellsOfRows = 0x1p12, cellsOfAStretch = 0x1p15;

}  // namespace

bool fillInRows(const Node& node, const Box& box, const Box& whole, Evaluator& evaluator,
                const Cells& out) {
  const Edge& terms = node.arguments[0];
  const double volume = volumeOf(boxAlong(terms, whole)),
               most = terms->isCostly ? 16 * cellsOfRows : cellsOfRows;
  if (volume <= most || evaluator.remembers(*terms.node, boxAlong(terms, whole))) return false;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    // Neighbours in memory stay together, as the columns of a sum over rows do.
    const std::int64_t least = terms.axes.back() == int(axis) || terms->isCostly ? 32 : 1;
    if (box[axis].count <= least || !terms.has(int(axis))) continue;
    const std::int64_t length =
        std::max(least, std::int64_t(most / volume * double(box[axis].count)));
    evaluator.inPieces(node, box, axis, length, [&](Evaluator& inner, const Box& piece) {
      inner.fill(node, piece, out.part(piece, box));
    });
    return true;
  }
  return false;
}

void forEachStretch(const Node& node, const Box& whole, Evaluator& evaluator,
                    const std::function<void(const Box&, const Cells&)>& take) {
  const Edge& terms = node.arguments[0];
  const double volume = volumeOf(whole);
  const auto axis = std::size_t(std::find_if(whole.begin() + node.rank, whole.end(),
                                             [](Span span) { return span.count > 1; }) -
                                whole.begin());
  if (volume == 0) return;
  if (volume <= cellsOfAStretch || axis == whole.size() ||
      evaluator.remembers(*terms.node, boxAlong(terms, whole)))
    return take(whole, evaluator.cellsOf(terms, whole));
  const auto length = std::int64_t(cellsOfAStretch / volume * double(whole[axis].count));
  evaluator.inPieces(
      node, whole, axis, std::max<std::int64_t>(length, 1),
      [&](Evaluator& inner, const Box& piece) { forEachStretch(node, piece, inner, take); });
}

void forEachLine(
    const Node& node, const Box& box, const Box& whole, Evaluator& evaluator, const Cells& out,
    const std::function<void(const Cell*, std::ptrdiff_t, Cell*, std::ptrdiff_t)>& visit) {
  if (fillInRows(node, box, whole, evaluator, out)) return;
  const Cells terms = evaluator.cellsOf(node.arguments[0], whole);
  for (Runs runs(Box(box.begin(), box.end() - 1), {terms.strides, out.strides}); runs.next();) {
    for (std::ptrdiff_t i = 0; i < runs.length(); ++i)
      visit(terms.data + runs.offset(0) + i * runs.step(0), terms.strides.back(),
            out.data + runs.offset(1) + i * runs.step(1), out.strides.back());
  }
}

}  // namespace ulpine
