// The builder's nodes that have inner axes.
#include <algorithm>
#include <limits>
#include <set>

#include "conformance/graph/builder.h"

namespace ulpine {
namespace {

bool isFixed(const Edge& limit) { return limit.axes.empty(); }

bool covers(const std::set<int>& indices, const Edge& edge) {
  return std::ranges::all_of(edge.axes, [&](int index) { return indices.contains(index); });
}

/// One of the two operands of a contraction.
struct Side {
  Masked terms;
  std::set<int> indices;

  std::size_t growthWith(const Edge& edge) const {
    return std::ranges::count_if(edge.axes, [&](int index) { return !indices.contains(index); });
  }
  void take(const Edge& edge) { indices.insert(edge.axes.begin(), edge.axes.end()); }
};

/// An index of `a` that is neither summed nor one of `b`'s.
bool hasOwnIndex(const Side& a, const Side& b, const Loops& loops) {
  return std::ranges::any_of(a.indices, [&](int index) {
    return !b.indices.contains(index) && std::ranges::count(loops, index, &Loop::index) == 0;
  });
}

}  // namespace

std::vector<Edge> Builder::conditionsOf(const Loops& loops) {
  std::vector<Edge> conditions;
  for (const auto& [id, from, below] : loops) {
    if (!isFixed(from)) conditions.push_back(apply(Operator::greaterEqual, {index(id), from}));
    if (!isFixed(below)) conditions.push_back(apply(Operator::less, {index(id), below}));
  }
  return conditions;
}

Loops Builder::loopsOf(const Edge& reduction, std::vector<int> indices) {
  while (int(indices.size()) < reduction->innerRank()) indices.push_back(freshIndex());
  std::vector<int> all = reduction.axes;
  all.insert(all.end(), indices.begin(), indices.end());
  Loops loops;
  for (int i = 0; i < reduction->innerRank(); ++i) {
    Loop& loop = loops.emplace_back(
        Loop{indices[i], reduction->limits[2 * i], reduction->limits[2 * i + 1]});
    for (Edge* limit : {&loop.from, &loop.below}) {
      for (int& axis : limit->axes) axis = all[axis];
    }
  }
  return loops;
}

Edge Builder::termsIn(const Edge& reduction, const Loops& loops) const {
  Edge terms = reduction->terms;
  for (int& axis : terms.axes)
    axis = axis < reduction->rank ? reduction.axes[axis] : loops[axis - reduction->rank].index;
  return terms;
}

/// Where only the upper limit varies, and the terms do not vary with it, all the sums or products
/// are parts of one.
std::optional<Edge> Builder::runningTotal(Operator op, const Edge& body, const Loops& loops) {
  const auto& [id, from, below] = loops.front();
  const auto shared = [&](int index) { return body.has(index); };
  if (loops.size() != 1 || !isConstant(from, 0) || std::ranges::all_of(below.axes, shared))
    return std::nullopt;
  std::vector<int> axes = body.axes;
  std::erase(axes, id);
  axes.push_back(freshIndex());
  const Edge scan = make({.kind = op == Operator::product ? Node::Kind::chains : Node::Kind::scan,
                          .op = op,
                          .arguments = {body}},
                         {{id, from, index(axes.back())}}, axes);
  return gather(
      scan, {{axes.back(),
              {apply(Operator::max, {apply(Operator::ceil, {below}), constant(0)}), endless()}}});
}

/// Splits the factors in two, so that neither side needs all of the indices.
std::optional<Edge> Builder::contraction(Operator op, const Masked& terms, const Loops& loops) {
  Parts factors = terms.factors;
  std::ranges::stable_sort(factors, std::greater(),
                           [](const Part& part) { return part.edge.axes.size(); });
  Side left, right;
  for (const Part& factor : factors) {
    const bool toLeft =
        left.indices.empty() || left.growthWith(factor.edge) == 0 ||
        (!right.indices.empty() && left.growthWith(factor.edge) < right.growthWith(factor.edge));
    Side& side = toLeft ? left : right;
    side.terms.factors.push_back(factor);
    side.take(factor.edge);
  }
  for (const Edge& condition : terms.conditions) {
    // Each side that can see a mask takes it, since what it masks may hold NaN.
    if (!covers(left.indices, condition) && !covers(right.indices, condition))
      (left.growthWith(condition) <= right.growthWith(condition) ? left : right).take(condition);
    for (Side* side : {&left, &right}) {
      if (covers(side->indices, condition)) side->terms.conditions.push_back(condition);
    }
  }
  if (!hasOwnIndex(left, right, loops) || !hasOwnIndex(right, left, loops)) return std::nullopt;
  const auto operand = [&](const Masked& side) {
    return where(side.conditions, plainProduct(side.factors), 0);
  };
  return make({.kind = Node::Kind::contraction,
               .op = op,
               .arguments = {operand(left.terms), operand(right.terms)},
               .terms = operand(terms)},
              loops);
}

Edge Builder::total(Operator op, const Edge& body, const Loops& loops) {
  Masked terms = maskedFactorsOf(body);
  // A factor that all terms share is taken out. A kernel may do so or not: its rounding is charged
  // against the sum of their magnitudes.
  const auto varies = [&](const Part& factor) { return usesAny(factor.edge, loops); };
  const auto shared = std::ranges::stable_partition(terms.factors, varies);
  Parts outer(shared.begin(), shared.end());
  terms.factors.erase(shared.begin(), shared.end());

  std::optional<Edge> inner =
      runningTotal(op, where(terms.conditions, plainProduct(terms.factors), 0), loops);
  const std::vector<Edge> limits = conditionsOf(loops);
  for (auto limit = limits.rbegin(); limit != limits.rend(); ++limit) {
    std::erase(terms.conditions, *limit);
    terms.conditions.insert(terms.conditions.begin(), *limit);
  }
  if (!inner) inner = contraction(op, terms, loops);
  if (!inner) {
    const Edge masked = where(terms.conditions, plainProduct(terms.factors), 0);
    inner =
        make({.kind = Node::Kind::total, .op = op, .arguments = {masked}, .terms = masked}, loops);
  }
  const bool mayBreakDown =
      std::ranges::any_of(outer, [](const Part& factor) { return !factor.edge.axes.empty(); });
  outer.push_back({*inner});
  if (!mayBreakDown || terms.conditions.empty()) return product(outer);
  // With no terms the sum is 0, whatever the shared factors are.
  const Edge anyTerm = make({.kind = Node::Kind::extremum,
                             .op = Operator::largest,
                             .arguments = {where(terms.conditions, constant(1), 0)}},
                            loops);
  return where({apply(Operator::greater, {anyTerm, constant(0)})}, product(outer), 0);
}

Edge Builder::reduce(Operator op, const Edge& body, const Loops& loops) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (op == Operator::sum) return total(op, body, loops);
  if (op == Operator::mean) {
    Parts quotient{{total(op, body, loops)}};
    const auto dependent = [&](const Loop& loop) {
      return usesAny(loop.from, loops) || usesAny(loop.below, loops);
    };
    if (std::ranges::any_of(loops, dependent))
      return product({quotient[0], {total(Operator::sum, constant(1), loops), -1}});
    for (const auto& [id, from, below] : loops) {
      const auto whole = [&](const Edge& limit) {
        return limit->kind == Node::Kind::size ? limit : apply(Operator::ceil, {limit});
      };
      quotient.push_back(
          {isConstant(from, 0) ? whole(below) : sum({{whole(below)}, {whole(from), -1}}), -1});
    }
    return product(quotient);
  }
  if (const auto running = op == Operator::product ? runningTotal(op, body, loops) : std::nullopt)
    return *running;
  const bool least = op == Operator::smallest || op == Operator::argmin;
  const Edge masked = where(conditionsOf(loops), body,
                            op == Operator::product ? 1
                            : least                 ? infinity
                                                    : -infinity);
  Node node{.kind = op == Operator::product ? Node::Kind::chain : Node::Kind::extremum,
            .op = op,
            .arguments = {masked}};
  if (op != Operator::nth && op != Operator::argnth) return make(node, loops);
  std::vector<int> axes = masked.axes;
  std::erase(axes, loops.front().index);
  axes.push_back(freshIndex());
  node.kind = Node::Kind::sorted;
  return make(node, loops, axes);
}

Edge Builder::scatter(bool adds, const Edge& previous, const Edge& value,
                      const std::vector<int>& axes, const Positions& positions, const Loops& loops,
                      Place place) {
  Node node{.kind = Node::Kind::scatter,
            .op = adds ? Operator::add : Operator::select,
            .arguments = {previous, value, where(conditionsOf(loops), constant(1), 0)},
            .place = place};
  for (const auto& [axis, along] : positions) {
    node.powers.push_back(axis);
    node.arguments.insert(node.arguments.end(), {along.first, along.second});
  }
  return make(std::move(node), loops, axes);
}

}  // namespace ulpine
