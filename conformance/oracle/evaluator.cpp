#include "conformance/oracle/evaluator.h"

#include <algorithm>
#include <set>

#include "conformance/oracle/nodes/rule.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

/// In cells of 40 bytes. A costly node repays a larger tile, since it reads its operands for each.
constexpr double tileCells = 0x1p11, costlyTileCells = 0x1p16;
/// A row up to this long stays in one tile, where what is summed along it is at hand for its
/// results.
constexpr double longestWholeRow = 0x1p15;
/// Of one node that pieces share, and of all.
constexpr double mostSharedCells = 0x1p22, mostHeldCells = 0x1p24;
/// Less work than this does not repay waking a thread.
constexpr double cellsPerThread = 0x1p15;

Cells seenThrough(const Edge& edge, Cells cells, std::size_t rank) {
  Strides strides(rank);
  for (std::size_t axis = 0; axis < edge.axes.size(); ++axis)
    strides[edge.axes[axis]] = cells.strides[axis];
  cells.strides = std::move(strides);
  return cells;
}

/// Whether one element along `axis` costs nearly as much as all of them.
bool isIndivisible(const Node& node, int axis) {
  if (node.kind == Node::Kind::scatter) return std::ranges::count(node.powers, axis) != 0;
  return (node.kind == Node::Kind::scan || node.kind == Node::Kind::chains ||
          node.kind == Node::Kind::sorted) &&
         axis == node.rank - 1;
}

}  // namespace

struct Evaluator::Sharing {
  std::set<std::pair<const Node*, int>> seen;
};

Box boxAlong(const Edge& edge, const Box& box) {
  Box along;
  along.reserve(edge.axes.size());
  for (const int axis : edge.axes) along.push_back(axis < 0 ? Span{} : box[axis]);
  return along;
}

std::optional<Cells> Evaluator::recall(const Node& node, const Box& box) const {
  for (auto [known, end] = memory_.equal_range(&node); known != end; ++known) {
    if (contains(known->second.box, box)) return known->second.cells.part(box, known->second.box);
  }
  return parent_ ? parent_->recall(node, box) : std::nullopt;
}

Cells Evaluator::cellsOf(const Node& node, const Box& box) {
  if (std::optional<Cells> known = recall(node, box)) return *std::move(known);
  Cells cells = Cells::denseOver(box);
  if (volumeOf(box) > 0) fill(node, box, cells);
  if (setting.intermediateOf(node) > 0) admitIntermediates(node, box, *this, cells);
  remember(node, box, cells);
  cellsHeld_ += volumeOf(box);
  return cells;
}

Cells Evaluator::cellsOf(const Edge& edge, const Box& box) {
  return seenThrough(edge, cellsOf(*edge.node, boxAlong(edge, box)), box.size());
}

std::vector<Cells> Evaluator::argumentsOf(const Node& node, const Box& box) {
  std::vector<Cells> all;
  all.reserve(node.arguments.size());
  for (const Edge& edge : node.arguments) all.push_back(cellsOf(edge, box));
  return all;
}

bool Evaluator::passesOver(const Node& node, std::size_t i) {
  if (i == 0 || !node.is(Node::Kind::choice, Operator::select)) return false;
  const Node& condition = *node.arguments[0].node;
  return condition.rank == 0 && condition.isIndexing &&
         cellsOf(condition, {}).data->value == (i == 1 ? 0 : 1);
}

void Evaluator::fill(const Node& node, const Box& box, const Cells& out) {
  const auto fillPiece = [&](Evaluator& inner, const Box& piece) {
    inner.fill(node, piece, out.part(piece, box));
  };
  if (!inTiles(node, box, fillPiece)) ruleOf(node.kind).evaluate(node, box, *this, out);
}

void Evaluator::stream(const Edge& edge, const Box& box,
                       const std::function<void(const Box&, const Cells&)>& take) {
  const auto streamPiece = [&](Evaluator& inner, const Box& along) {
    Box piece = box;
    for (std::size_t axis = 0; axis < along.size(); ++axis) piece[edge.axes[axis]] = along[axis];
    inner.stream(edge, piece, take);
  };
  const Box along = boxAlong(edge, box);
  if (remembers(*edge.node, along) || !inTiles(*edge.node, along, streamPiece))
    take(box, cellsOf(edge, box));
}

bool Evaluator::inTiles(const Node& node, const Box& box, const Piecework& work) {
  const double volume = volumeOf(box);
  const double row = node.reduces && !box.empty() ? double(box.back().count) : 0;
  const double most =
      node.isCostly ? costlyTileCells : std::max(tileCells, row <= longestWholeRow ? row : 0);
  if (volume <= most) return false;
  // Rows stay whole while they can. A product does best on tiles that are long every way.
  std::optional<std::size_t> chosen;
  // Each piece of a scatter looks at all of its values, so it has at least as many places.
  const auto values =
      node.kind == Node::Kind::scatter ? std::int64_t(volumeOf(withInner(node, box)) / volume) : 0;
  const auto staysWhole = [&](std::size_t axis) {
    return isIndivisible(node, int(axis)) && (values == 0 || box[axis].count < 4 * values);
  };
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (box[axis].count == 1 || staysWhole(axis)) continue;
    if (!chosen || (node.isCostly && box[axis].count > 2 * box[*chosen].count)) chosen = axis;
  }
  if (!chosen) return false;
  const std::int64_t count = box[*chosen].count,
                     least = node.isCostly ? std::min<std::int64_t>((count + 1) / 2, 128) : 1;
  inPieces(node, box, *chosen,
           std::max({least, isIndivisible(node, int(*chosen)) ? values : 1,
                     std::int64_t(most / volume * double(count))}),
           work);
  return true;
}

Box Evaluator::withInner(const Node& node, Box box) {
  constexpr double farthest = 0x1p31;
  box.resize(node.rank);
  for (std::size_t i = 0; i < node.limits.size(); i += 2) {
    double from = farthest, below = -farthest;
    const auto scan = [&](const Edge& limit, auto visit) {
      const Box along = boxAlong(limit, box);
      forEachCell(along, visit, cellsOf(*limit.node, along));
    };
    scan(node.limits[i], [&](const Cell& cell) {
      from = std::min(from, std::max(std::ceil(cell.value), -farthest));
    });
    scan(node.limits[i + 1], [&](const Cell& cell) {
      below = std::max(below, std::min(std::ceil(cell.value), farthest));
    });
    box.push_back(from < below ? Span{std::int64_t(from), std::int64_t(below - from)} : Span{});
  }
  return box;
}

Span Evaluator::spanChosenBy(const Node& gather, std::size_t position, const Box& box) {
  // An intermediate whose extent nothing gives has a value at any index.
  const double extent = cellsOf(*gather.arguments[position + 1].node, {}).data->value;
  const double first = extent < infinity ? 0 : -0x1p31, end = std::min(extent, 0x1p31);
  const Box along = boxAlong(gather.arguments[position], box);
  if (volumeOf(along) > mostSharedCells) return {std::int64_t(first), std::int64_t(end - first)};
  double low = end, high = first;
  forEachCell(
      along,
      [&](const Cell& at) {
        if (!(at.value >= first && at.value < end)) return;
        low = std::min(low, at.value);
        high = std::max(high, at.value);
      },
      cellsOf(*gather.arguments[position].node, along));
  return low <= high ? Span{std::int64_t(low), std::int64_t(high) - std::int64_t(low) + 1} : Span{};
}

void Evaluator::inPieces(const Node& node, const Box& box, std::size_t axis, std::int64_t length,
                         const Piecework& work) {
  const Box whole = int(box.size()) == node.rank ? withInner(node, box) : box;
  Sharing sharing;
  shareBelow(node, whole, int(axis), sharing);
  const Span all = box[axis];
  const auto doPieces = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      Box piece = box;
      piece[axis].first += std::int64_t(i) * length;
      piece[axis].count = std::min(length, all.end() - piece[axis].first);
      Evaluator inner(setting, this);
      work(inner, piece);
    }
  };
  const auto pieces = std::size_t((all.count + length - 1) / length);
  if (int(axis) >= node.rank) return doPieces(0, pieces);
  reference::parallelFor(
      pieces, std::size_t(cellsPerThread * double(pieces) / (volumeOf(whole) + 1)) + 1, doPieces);
}

// A node is shared if it does not run along the axis that is cut, or if pieces would each need much
// the same of it: a layer that is read through a window, or by several others.
void Evaluator::shareBelow(const Node& node, const Box& box, int axis, Sharing& sharing) {
  for (const Edge& edge : node.arguments) {
    if (passesOver(node, &edge - node.arguments.data())) continue;
    const auto found = std::ranges::find(edge.axes, axis);
    const int below = axis < 0 || found == edge.axes.end() ? -1 : int(found - edge.axes.begin());
    if (edge->arguments.empty() || !sharing.seen.emplace(edge.node, below).second) continue;
    Box along = boxAlong(edge, box);
    bool windowed = false;
    for (std::size_t a = 0, next = 1; a < along.size(); ++a) {
      if (edge.axes[a] >= 0) continue;
      windowed = true;
      along[a] = spanChosenBy(node, next, box);
      next += 2;
    }
    const double volume = volumeOf(along);
    if (volume == 0 || remembers(*edge.node, along)) continue;
    const bool shared = windowed ? edge->reduces || (below < 0 && volume <= volumeOf(box))
                                 : below < 0 || isIndivisible(*edge.node, below) ||
                                       (edge->isCostly && edge->users > 1);
    if (shared && volume <= mostSharedCells && cellsHeld_ < mostHeldCells) {
      cellsOf(*edge.node, along);
    } else if (!windowed) {
      shareBelow(*edge.node, withInner(*edge.node, along), below, sharing);
    }
  }
}

}  // namespace ulpine
