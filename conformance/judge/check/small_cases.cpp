#include "conformance/judge/check/small_cases.h"

#include <algorithm>
#include <bit>
#include <set>

namespace ulpine {
namespace {

/// What the judge itself spends on a case, and on each element of its work.
constexpr double judgingACase = 0x1p17, judgingAnElement = 64;
/// No workgroup's tile is longer.
constexpr std::uint64_t farthestEdge = 1 << 14;

class Visitor {
 public:
  Visitor(const Op& op, const ShapeSpace& shapes, std::vector<PlannedCase> plan,
          const std::vector<std::size_t>& families, const Costed& run)
      : op_(op), shapes_(shapes), plan_(std::move(plan)), families_(families), run_(run) {
    std::ranges::stable_sort(plan_, {}, [&](auto& one) { return op.work(one.recipe.sizes); });
  }

  void visit(double budget) {
    if (plan_.empty()) return;
    least_ = shapes_.shrink(plan_.front().recipe.sizes, [](const Sizes&) { return true; });
    visitShape(least_);
    Sizes edges = least_;
    for (std::size_t axis = 0; axis < least_.size(); ++axis)
      edges[axis] = growAlone(axis, 0.4 * budget / double(least_.size()));
    growTogether(edges, 0.2 * budget);
    const double end = spent_ + std::max(budget - spent_, 0.4 * budget);
    for (const int detail : {0, 1, 2}) visitNovel(detail, end);
  }

 private:
  /// 2, 3, 5, 9, 17, … times the least, which keeps to a kernel's whole tiles if it wants them.
  std::uint64_t rung(std::size_t axis, unsigned step) const {
    return std::max<std::uint64_t>(least_[axis], 1) * ((std::uint64_t(1) << step) + 1);
  }

  std::optional<Sizes> admitted(Sizes sizes, std::optional<std::size_t> pinned = {}) const {
    op_.reconcile(sizes);
    return shapes_.nearest(sizes, pinned);
  }

  /// Gives the first value at which the cost has risen by half.
  std::uint64_t growAlone(std::size_t axis, double share) {
    // With two of everything else, a workgroup has a neighbour to race with.
    Sizes others = least_;
    for (std::size_t other = 0; other < others.size(); ++other) {
      Sizes more = others;
      more[other] = rung(other, 0);
      if (other != axis && shapes_.admits(more) && predicted(more) < share / 32) others = more;
    }
    const double start = spent_;
    double first = 0, last = 0;
    std::optional<std::uint64_t> edge;
    for (unsigned step = 0; !stopped_ && rung(axis, step) <= op_.sizes[axis].reach; ++step) {
      const bool lean = spent_ - start + 2 * last > share;
      if (lean && (edge || rung(axis, step) > farthestEdge + 1)) break;
      if (lean && step % 2 == 1) continue;
      others[axis] = rung(axis, step);
      const std::optional<Sizes> sizes = admitted(others, axis);
      if (!sizes || (step > 0 && costs_.contains(*sizes))) continue;
      last = visitShape(*sizes);
      if (first == 0) first = last;
      if (!edge && last > 1.5 * first) edge = (*sizes)[axis];
    }
    return edge.value_or(least_[axis]);
  }

  void growTogether(const Sizes& edges, double share) {
    const double end = spent_ + share;
    const auto corner = admitted(edges);
    if (corner && predicted(*corner) < 8 * share) visitShape(*corner);
    for (unsigned step = 0; step < 10; ++step) {
      Sizes sizes = least_;
      for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        sizes[axis] = std::min(rung(axis, step), op_.sizes[axis].reach);
      if (const auto next = admitted(sizes); next && spent_ + predicted(*next) < end)
        visitShape(*next);
    }
  }

  /// Takes a case if its family is new; at the next `detail`, if it is new at that scale, or if a
  /// size is in a new octave or is the first whole power of two there; and at last, any.
  void visitNovel(int detail, double end) {
    std::set<std::array<std::uint64_t, 3>> seen;
    for (auto next = plan_.begin(); next != plan_.end() && !stopped_ && spent_ < end;) {
      const Sizes& sizes = next->recipe.sizes;
      const auto scale = std::uint64_t(std::bit_width(std::uint64_t(op_.work(sizes))));
      std::vector<std::array<std::uint64_t, 3>> traits{
          {sizes.size(), next->recipe.family, detail == 0 ? scale >= 8 : scale / 2}};
      for (std::size_t axis = 0; detail > 0 && axis < sizes.size(); ++axis)
        traits.push_back({axis, std::bit_floor(sizes[axis]), std::has_single_bit(sizes[axis])});
      const auto isNew = [&](const auto& trait) { return !seen.contains(trait); };
      if ((detail < 2 && std::ranges::none_of(traits, isNew)) ||
          predicted(sizes) + judging(sizes) > (end - spent_) / 4) {
        ++next;
        continue;
      }
      seen.insert(traits.begin(), traits.end());
      visitCase(*next);
      next = plan_.erase(next);
    }
  }

  /// From the nearest case so far, as if the cost grew in step with each size and with the work.
  double predicted(const Sizes& sizes) const {
    double least = infinity;
    const double work = op_.work(sizes);
    for (const auto& [known, workAndCost] : costs_) {
      double growth = 1;
      for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        growth *= std::max(1.0, double(sizes[axis]) / std::max(1.0, double(known[axis])));
      least = std::min(least, workAndCost.second * std::max(growth, work / workAndCost.first));
    }
    return least;
  }

  double judging(const Sizes& sizes) const {
    return judgingACase + judgingAnElement * op_.work(sizes);
  }

  /// With seeds and surroundings that the plan has drawn. Gives the cost of the dearest case.
  double visitShape(const Sizes& sizes) {
    double most = 0;
    for (const std::size_t family : families_) {
      const PlannedCase& drawn = plan_[visits_ % plan_.size()];
      const std::uint64_t seed = drawn.recipe.scalarSeed;
      const Recipe recipe{sizes, family, drawn.recipe.valueSeed, seed,
                          shapes_.alternativeAt(sizes, seed)};
      most = std::max(most, visitCase({recipe, drawn.layout}));
    }
    return most;
  }

  double visitCase(const PlannedCase& planned) {
    const std::optional<double> cost = stopped_ ? std::nullopt : run_(planned);
    stopped_ = !cost;
    ++visits_;
    const Sizes& sizes = planned.recipe.sizes;
    spent_ += cost.value_or(0) + judging(sizes);
    if (cost > 0) costs_[sizes] = {std::max(op_.work(sizes), 1.0), *cost};
    return cost.value_or(0);
  }

  const Op& op_;
  const ShapeSpace& shapes_;
  std::vector<PlannedCase> plan_;
  const std::vector<std::size_t>& families_;
  const Costed& run_;
  Sizes least_;
  std::map<Sizes, std::pair<double, double>> costs_;
  double spent_ = 0;
  std::size_t visits_ = 0;
  bool stopped_ = false;
};

}  // namespace

void visitSmallCases(const Op& op, const ShapeSpace& shapes, std::vector<PlannedCase> plan,
                     const std::vector<std::size_t>& families, double budget, const Costed& run) {
  Visitor(op, shapes, std::move(plan), families, run).visit(budget);
}

}  // namespace ulpine
