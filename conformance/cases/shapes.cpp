#include "conformance/cases/shapes.h"

#include <algorithm>
#include <bit>
#include <set>

namespace ulpine {

std::vector<std::uint64_t> ladderOf(const Size& size) {
  std::set<std::uint64_t> values{47,  48,  49,  56,  61,   72,   80,   95,   96,    97,
                                 100, 112, 160, 191, 192,  193,  251,  320,  384,   385,
                                 640, 767, 768, 769, 1000, 1531, 2304, 3072, 12289, 50257};
  for (std::uint64_t small = 0; small <= 40; ++small) values.insert(small);
  for (std::uint64_t edge = 64; edge <= size.reach; edge *= 2) {
    values.insert({edge, edge + 1});
    if (edge <= 4096 || edge == 65536) values.insert(edge - 1);
  }
  values.insert(size.reach);
  return {values.lower_bound(size.least), values.upper_bound(size.reach)};
}

ShapeSpace::ShapeSpace(const Op& op, Restriction restriction)
    : op_(op), restriction_(std::move(restriction)) {
  for (const Size& size : op.sizes) ladders_.push_back(ladderOf(size));
}

Sizes ShapeSpace::reconciled(Sizes sizes) const {
  if (op_.reconcile) op_.reconcile(sizes);
  return sizes;
}

Sizes ShapeSpace::drawUnrestricted(Random& draws, double budget, std::optional<Pin> pin) const {
  Sizes sizes;
  std::vector<std::size_t> free;
  for (std::size_t axis = 0; axis < ladders_.size(); ++axis) {
    const bool pinned = pin && pin->axis == axis;
    sizes.push_back(pinned ? pin->value : ladders_[axis].front());
    if (!pinned) free.push_back(axis);
  }
  const auto work = [&] { return op_.work(reconciled(sizes)); };
  budget = std::max(budget, 3.5 * work());
  while (!free.empty()) {
    // Mostly an axis takes no more than its share of what is left, so that several exceed 1.
    const std::size_t sharers = draws.below(4) == 0 ? 1 : free.size();
    std::swap(free[draws.below(free.size())], free.back());
    const std::size_t axis = free.back();
    free.pop_back();
    const double before = work();
    const auto& ladder = ladders_[axis];
    const auto end = std::partition_point(ladder.begin() + 1, ladder.end(), [&](auto value) {
      sizes[axis] = value;
      const double growth = work() / before;
      double projected = before;
      for (std::size_t i = 0; i < sharers; ++i) projected *= growth;
      return projected <= budget;
    });
    // The least value has its own code path in many kernels, and the largest use up the budget.
    const std::size_t count = end - ladder.begin(), choice = draws.below(8);
    const std::size_t from = choice < 4 ? count * 3 / 4 : 0;
    sizes[axis] = choice == 7 ? ladder.front() : ladder[from + draws.below(count - from)];
  }
  return reconciled(sizes);
}

std::optional<Sizes> ShapeSpace::draw(std::uint64_t seed, double budget,
                                      std::optional<Pin> pin) const {
  Random draws(seed, "shape");
  for (unsigned attempt = 1; attempt <= 48; ++attempt) {
    // A kernel that wants whole tiles may need more room than the budget gives.
    const double room = budget * attempt * attempt;
    Sizes sizes = drawUnrestricted(draws, room, pin);
    if (admits(sizes)) return sizes;
  }
  return std::nullopt;
}

Sizes ShapeSpace::shrink(const Sizes& start, const std::function<bool(const Sizes&)>& fails) const {
  const auto reductions = [this](const Sizes& sizes) {
    std::vector<Sizes> smaller;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      // The first few values, then the ladder's edges from below, then a bisection.
      std::vector<std::uint64_t> values;
      std::ranges::copy_if(ladders_[axis], std::back_inserter(values), [&](std::uint64_t value) {
        return value < sizes[axis] && (value <= 4 || std::has_single_bit(value - 1));
      });
      for (std::uint64_t step = sizes[axis] - op_.sizes[axis].least; step != 0; step /= 2)
        values.push_back(sizes[axis] - step);
      for (const std::uint64_t value : values) {
        Sizes reduced = sizes;
        reduced[axis] = value;
        const bool fresh = std::ranges::find(smaller, reduced) == smaller.end();
        if (fresh && op_.admits(reduced) && admits(reduced)) smaller.push_back(reduced);
      }
    }
    return smaller;
  };
  for (Sizes smallest = start;;) {
    const std::vector<Sizes> smaller = reductions(smallest);
    const auto failing = std::ranges::find_if(smaller, fails);
    if (failing == smaller.end()) return smallest;
    smallest = *failing;
  }
}

}  // namespace ulpine
