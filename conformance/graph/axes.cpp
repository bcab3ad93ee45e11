#include "conformance/graph/axes.h"

#include <set>
#include <utility>

namespace ulpine {

AxisSet axesBelow(const Node& node, std::size_t i, AxisSet axes) {
  const Edge& edge = node.arguments[i];
  AxisSet below = 0;
  for (std::size_t axis = 0, position = 1; axis < edge.axes.size(); ++axis) {
    const bool moves = edge.axes[axis] >= 0
                           ? (axes & onlyAxis(edge.axes[axis])) != 0
                           : axesBelow(node, std::exchange(position, position + 2), axes) != 0;
    if (moves) below |= onlyAxis(int(axis));
  }
  return below;
}

void followAxes(const Node& top, AxisSet axes,
                const std::function<bool(const Node&, AxisSet)>& visit) {
  std::set<std::pair<const Node*, AxisSet>> seen;
  for (std::vector waiting{std::pair(&top, axes)}; !waiting.empty();) {
    const auto [node, own] = waiting.back();
    waiting.pop_back();
    if (!seen.emplace(node, own).second || !visit(*node, own)) continue;
    const std::size_t count = node->kind == Node::Kind::gather    ? 1
                              : node->kind == Node::Kind::scatter ? 2
                                                                  : node->arguments.size();
    for (std::size_t i = count; i-- > 0;) {
      if (node->isIndexing || !node->arguments[i]->isIndexing)
        waiting.emplace_back(node->arguments[i].node, axesBelow(*node, i, own));
    }
  }
}

}  // namespace ulpine
