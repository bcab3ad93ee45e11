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
  values.insert({size.least, size.reach});
  return {values.lower_bound(size.least), values.upper_bound(size.reach)};
}

Sizes grownTogether(const Op& op, Sizes sizes, double work, bool toWholeTiles,
                    std::optional<std::size_t> kept) {
  for (bool grew = true; std::exchange(grew, false);) {
    for (std::size_t axis = sizes.size(); axis-- > 0;) {
      Sizes next = sizes;
      next[axis] =
          toWholeTiles ? 2 * std::bit_floor(next[axis] | 1) : next[axis] + next[axis] / 2 + 1;
      op.reconcile(next);
      if (axis == kept || !op.sizes[axis].isExtent || next[axis] > op.sizes[axis].reach ||
          op.work(next) > work)
        continue;
      sizes = next;
      grew = true;
    }
  }
  return sizes;
}

std::vector<Sizes> fixedShapesOf(const Op& op) {
  std::vector<Sizes> shapes = op.particulars.fixedShapes;
  const auto isExtent = std::mem_fn(&Size::isExtent);
  const std::size_t count =
      std::ranges::all_of(op.sizes, isExtent) && shapes.empty() ? op.sizes.size() : 0;
  const bool multiplies = op.graph && op.graph->has(Node::Kind::contraction);
  // The last of these needs more than 65,535 workgroups of 256.
  if (count == 1) shapes = {{8191}, {128 * 3072 + 1}, {65536 * 256 + 1}};
  if (count == 2)
    shapes = {{64, 17},   {67, 129}, {128, 64}, {64, 768},  {65, 1031}, {64, 4099},
              {3, 50257}, {1027, 5}, {4099, 3}, {4099, 65}, {65537, 2}, {4099, 4099}};
  if (count == 3 && multiplies) {
    shapes = {{32, 8, 32},     {64, 64, 64},    {33, 257, 35},    {1, 129, 1031},
              {131, 515, 133}, {33, 4099, 33},  {259, 17, 1027},  {1, 768, 2304},
              {5, 3072, 768},  {128, 768, 768}, {128, 768, 3072}, {2, 768, 50257}};
  }
  // Otherwise all sizes grow together, to ragged lengths and to whole tiles.
  for (const double work : shapes.empty()
                               ? std::vector{0x1p13, 0x1p15, 0x1p17, 0x1p19, 0x1p21, 0x1p25}
                               : std::vector<double>()) {
    const bool whole = shapes.size() % 2 == 1;
    Sizes& sizes = shapes.emplace_back();
    for (const Size& size : op.sizes)
      sizes.push_back(size.isExtent ? size.least : size.least + shapes.size() % 3);
    sizes = grownTogether(op, sizes, work, whole);
  }
  for (Sizes& sizes : shapes) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
      sizes[axis] = std::clamp(sizes[axis], op.sizes[axis].least, op.sizes[axis].most);
    op.reconcile(sizes);
  }
  return shapes;
}

ShapeSpace::ShapeSpace(const Op& op, Restriction restriction, Alternatives alternatives)
    : op_(op),
      restriction_(std::move(restriction)),
      alternatives_(alternatives.empty() ? alternativesOf(op) : std::move(alternatives)) {
  for (std::size_t axis = 0; axis < op.sizes.size(); ++axis) {
    std::set<std::uint64_t> values;
    for (const auto& alternative : alternatives_)
      values.insert(alternative->ladder(axis).begin(), alternative->ladder(axis).end());
    ladders_.emplace_back(values.begin(), values.end());
  }
}

Sizes ShapeSpace::reconciled(Sizes sizes) const {
  op_.reconcile(sizes);
  return sizes;
}

bool ShapeSpace::admits(const Sizes& sizes) const {
  const auto inRange = [](std::uint64_t value, const Size& size) {
    return size.least <= value && value <= size.most;
  };
  return std::ranges::equal(sizes, op_.sizes, inRange) && op_.admits(sizes) &&
         (!restriction_ || restriction_(sizes));
}

std::optional<Sizes> ShapeSpace::nearest(const Sizes& sizes,
                                         std::optional<std::size_t> pinned) const {
  if (admits(sizes)) return sizes;
  for (const auto& alternative : alternatives_) {
    Sizes moved = sizes;
    if (alternative->meet(moved, pinned) && admits(moved)) return moved;
    moved = sizes;
    if (!pinned || !alternative->meet(moved) || !admits(moved)) continue;
    if (moved[*pinned] < 2 * sizes[*pinned] && sizes[*pinned] < 2 * moved[*pinned]) return moved;
  }
  return std::nullopt;
}

std::shared_ptr<const Alternative> ShapeSpace::alternativeAt(const Sizes& sizes,
                                                             std::uint64_t turn) const {
  for (std::size_t i = 0; i < alternatives_.size(); ++i) {
    const auto& alternative =
        alternatives_[(turn % alternatives_.size() + i) % alternatives_.size()];
    std::vector<float> scalars = op_.usualScalars();
    if (alternative->meet(sizes, scalars) && alternative->holdsAt(sizes, scalars))
      return alternative;
  }
  return nullptr;
}

Sizes ShapeSpace::drawFrom(const Alternative& alternative, Random& draws, double budget,
                           std::optional<Pin> pin) const {
  Sizes sizes;
  std::vector<std::size_t> free;
  for (std::size_t axis = 0; axis < ladders_.size(); ++axis) {
    const bool pinned = pin && pin->axis == axis;
    sizes.push_back(pinned ? pin->value : alternative.ladder(axis).front());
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
    const auto& ladder = alternative.ladder(axis);
    const auto end = std::partition_point(ladder.begin() + 1, ladder.end(), [&](auto value) {
      sizes[axis] = value;
      const double growth = work() / before;
      double projected = before;
      for (std::size_t i = 0; i < sharers; ++i) projected *= growth;
      return projected <= budget;
    });
    // The least value has its own code path in many kernels, and the largest use up the budget.
    std::size_t count = end - ladder.begin();
    const std::size_t choice = draws.below(8);
    const std::size_t from = choice < 4 && op_.sizes[axis].isExtent ? count * 3 / 4 : 0;
    if (!op_.sizes[axis].isExtent && choice < 3)
      count = std::min<std::size_t>(count, 4);  // A stride is mostly small.
    sizes[axis] = choice == 7 ? ladder.front() : ladder[from + draws.below(count - from)];
  }
  return reconciled(sizes);
}

std::optional<Sizes> ShapeSpace::draw(std::uint64_t seed, double budget,
                                      std::optional<Pin> pin) const {
  Random draws(seed, "shape");
  for (unsigned attempt = 1; attempt <= 48; ++attempt) {
    const Alternative& alternative = *alternatives_[(seed + attempt) % alternatives_.size()];
    bool possible = true;
    for (std::size_t axis = 0; axis < op_.sizes.size(); ++axis)
      possible = possible && !alternative.ladder(axis).empty();
    if (!possible) continue;
    // A kernel that wants whole tiles, and does not say so, may need more room than the budget
    // gives.
    Sizes sizes = drawFrom(alternative, draws, budget * attempt * attempt, pin);
    if (alternative.meet(sizes, pin ? std::optional(pin->axis) : std::nullopt) && admits(sizes))
      return sizes;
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
        return value < sizes[axis] &&
               (value <= 4 || values.size() < 3 || std::has_single_bit(value - 1));
      });
      for (std::uint64_t step = sizes[axis] - op_.sizes[axis].least; step != 0; step /= 2)
        values.push_back(sizes[axis] - step);
      for (const std::uint64_t value : values) {
        Sizes reduced = sizes;
        reduced[axis] = value;
        // An extent may need another size to grow with it, which is worth it if less work is left.
        if (!op_.admits(reduced)) {
          reduced = reconciled(reduced);
          if (op_.work(reduced) >= op_.work(sizes)) continue;
        }
        const bool fresh = std::ranges::find(smaller, reduced) == smaller.end();
        if (fresh && admits(reduced)) smaller.push_back(reduced);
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
