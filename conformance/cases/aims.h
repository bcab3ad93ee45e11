// Where the hard inputs that nodes ask for have to go.
#pragma once

#include <map>

#include "conformance/graph/graph.h"
#include "conformance/oracle/nodes/hazard.h"

namespace ulpine {

/// An operand, and the axes along which it has rows.
struct Aim {
  std::size_t operand;
  /// In ascending order.
  std::vector<std::size_t> axes;
  /// Whether another operand that goes into the same rows comes before it, as x does in x + r.
  bool follows = false;

  bool operator==(const Aim&) const = default;
};

using Row = std::span<double>;

/// Of the values of the aim's operand, in the order of its other axes.
void editRowsOf(std::span<double> values, const Shape& shape, const Aim& aim,
                const std::function<void(Row)>& edit);

/// Scores that are products of queries and keys.
struct Scores {
  /// With rows along the axes that are summed.
  Aim queries, keys;
  /// The axes of the keys' operand that tell one key from another.
  std::vector<std::size_t> keyAxes;
  /// The scalar that multiplies them.
  std::optional<std::size_t> scale;
};

struct Aims {
  Aims() = default;
  Aims(const Graph& graph, const std::vector<Operand>& operands);

  /// For `opposed`, two at a time.
  std::map<Hazard, std::vector<Aim>> byHazard;
  std::optional<Scores> scores;
  /// The constants and scalars that something is compared with, and the scalars inside a function.
  std::vector<double> thresholds;
  std::vector<std::size_t> thresholdScalars, curveScalars;
  /// Whether a sum of products goes on into a function, which large sums would saturate.
  bool bendsSums = false;
  /// The least constant that could be an eps.
  double smallConstant = 0;

  bool has(Hazard hazard) const { return byHazard.contains(hazard); }
};

}  // namespace ulpine
