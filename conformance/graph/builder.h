// Making nodes. Here an Edge's axes are indices: those of the formula, or fresh ones.
#pragma once

#include <map>

#include "conformance/graph/graph.h"

namespace ulpine {

/// One term of a sum, with its sign, or one factor of a product, with its exponent.
struct Part {
  Edge edge;
  int power = 1;
  bool operator==(const Part&) const = default;
};
using Parts = std::vector<Part>;

/// An index that is reduced, and its limits.
struct Loop {
  int index;
  Edge from, below;
  bool operator==(const Loop&) const = default;
};
using Loops = std::vector<Loop>;

/// By an index or an axis, a position along it and its extent.
using Positions = std::map<int, std::pair<Edge, Edge>>;

/// A product that counts only where each of the conditions holds, and is 0 elsewhere.
struct Masked {
  Parts factors;
  std::vector<Edge> conditions;
};

/// Argument `i` of a node with no inner axes, in the indices of `edge`.
Edge argumentOf(const Edge& edge, std::size_t i);
/// With nested sums and negations opened. Anything else is one term.
Parts termsOf(const Edge& edge);
bool isConstant(const Edge& edge, double value);
bool usesAny(const Edge& edge, const Loops& loops);

class Builder {
 public:
  /// `indices` of the formula are taken.
  Builder(std::deque<Node>& storage, const Text& text, int indices)
      : storage_(storage), text_(text), nextIndex_(indices) {}

  int freshIndex() { return nextIndex_++; }
  /// The node's own axes are the indices of its arguments and limits, less those of `loops`. If
  /// `axes` is given, they are those.
  Edge make(Node node, const Loops& loops = {}, std::optional<std::vector<int>> axes = {});

  // builder.cpp: nodes of single elements.

  Edge constant(double value);
  /// An extent that is not known.
  Edge endless();
  Edge index(int id);
  Edge sum(const Parts& terms);
  Edge product(const Parts& factors);
  /// The same, with no pattern looked for.
  Edge plainProduct(const Parts& factors);
  Edge apply(Operator op, std::vector<Edge> arguments);
  /// `value` where all the conditions hold, and otherwise `otherwise`.
  Edge where(const std::vector<Edge>& conditions, Edge value, double otherwise);
  Parts factorsOf(const Edge& edge);
  Masked maskedFactorsOf(const Edge& edge);
  /// `source`, with each index of `positions` replaced by the value beside it. Where that value is
  /// an index, no node is needed. A gather's source has the axis −1 for each of the others,
  /// whose positions and extents are its further arguments.
  Edge gather(const Edge& source, const Positions& positions);

  // reductions.cpp

  Edge reduce(Operator op, const Edge& body, const Loops& loops);
  /// The loops of a reduction, under the given indices or fresh ones.
  Loops loopsOf(const Edge& reduction, std::vector<int> indices = {});
  /// The terms of a total or a contraction, with `loops` from `loopsOf`.
  Edge termsIn(const Edge& reduction, const Loops& loops) const;
  /// The limits of `loops` that vary, as conditions.
  std::vector<Edge> conditionsOf(const Loops& loops);
  /// `previous` over `axes`, with `value` put, or added, at each position. The arguments are
  /// `previous`, `value`, the loops' condition, and for each axis that `powers` lists, the position
  /// along it and its extent.
  Edge scatter(bool adds, const Edge& previous, const Edge& value, const std::vector<int>& axes,
               const Positions& positions, const Loops& loops, Place place);

 private:
  Edge power(const Edge& base, const Edge& exponent);
  Edge total(Operator op, const Edge& body, const Loops& loops);
  std::optional<Edge> contraction(Operator op, const Masked& terms, const Loops& loops);
  std::optional<Edge> runningTotal(Operator op, const Edge& body, const Loops& loops);

  std::deque<Node>& storage_;
  const Text& text_;
  int nextIndex_;
  std::map<std::string, const Node*> known_;
};

}  // namespace ulpine
