// Which axes of one node feed which axes of those below it.
#pragma once

#include <cstdint>
#include <functional>

#include "conformance/graph/graph.h"

namespace ulpine {

/// A set of a node's axes, its inner ones included.
using AxisSet = std::uint64_t;

constexpr AxisSet onlyAxis(int axis) { return AxisSet(1) << axis; }
inline AxisSet innerAxesOf(const Node& node) {
  return onlyAxis(node.rank + node.innerRank()) - onlyAxis(node.rank);
}

/// The axes of argument `i` of `node` that move with `axes` of that node.
AxisSet axesBelow(const Node& node, std::size_t i, AxisSet axes);

/// Calls `visit(node, axes)` for `top` and for each node below it, once for each set of axes that
/// move with `axes`. It says whether to go on down. Positions, conditions on indices and limits are
/// passed over.
void followAxes(const Node& top, AxisSet axes,
                const std::function<bool(const Node&, AxisSet)>& visit);

}  // namespace ulpine
