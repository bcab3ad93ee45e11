#include "conformance/cases/plan.h"

#include <algorithm>
#include <array>

#include "conformance/cases/shapes.h"

namespace ulpine {
namespace {

std::vector<std::uint64_t> levelsOf(const Size& size) {
  std::vector<std::uint64_t> levels{size.least, 8, 64, 128, 131, 1024, 1031};
  std::erase_if(levels, [&](std::uint64_t level) { return level > size.reach; });
  return levels;
}

class Planner {
 public:
  Planner(const Op& op, std::uint64_t seed, Effort effort, const Restriction& restriction)
      : op_(op), effort_(effort), random_(seed, op.name), shapes_(op, restriction) {
    for (std::size_t family = 0; family < op.families.size(); ++family) {
      if (op.families[family].inputs != Inputs::special) inDomain_.push_back(family);
    }
  }

  std::vector<PlannedCase> plan() && {
    for (int round = 0; round < (effort_ == Effort::thorough ? 4 : 1); ++round) climbLadders();
    // Small cases first, so that a kernel that always crashes or hangs does so on a simple one.
    std::ranges::stable_sort(cases_, {}, [&](auto& c) { return op_.work(c.recipe.sizes); });
    visitLandmarks();
    const int rounds = effort_ == Effort::quick ? 3 : effort_ == Effort::normal ? 12 : 96;
    for (int round = 0; round < rounds; ++round) drawEachFamily(round);
    for (std::size_t second = 1; second < op_.sizes.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) crossAxes(first, second);
    }
    return std::move(cases_);
  }

 private:
  /// Each value meets the first family against the fence after it, where an overrun stops the
  /// process, and then another family in another layout.
  void climbLadders() {
    for (std::size_t axis = 0; axis < op_.sizes.size(); ++axis) {
      for (const std::uint64_t value : ladderOf(op_.sizes[axis])) {
        if (effort_ == Effort::quick && (value > 4097 || !random_.oneIn(4))) continue;
        const ShapeSpace::Pin pin{axis, value};
        if (add(shapes_.draw(random_.word(), 0x1p11, pin), 0))
          cases_.back().layout.fence = Fence::after;
        const std::size_t other = inDomain_[random_.below(inDomain_.size())];
        add(shapes_.draw(random_.word(), 0x1p11, pin), other);
      }
    }
  }

  void visitLandmarks() {
    for (const Sizes& sizes : op_.landmarks) {
      const double work = op_.work(sizes);
      if (!shapes_.admits(sizes) || work > workLimit()) continue;
      for (const std::size_t family : inDomain_) {
        const bool essential = family == 0 || op_.families[family].inputs == Inputs::independent;
        if (essential || work <= workLimit() / 256) add(sizes, family);
      }
    }
  }

  double workLimit() const {
    return effort_ == Effort::quick ? 0x1p18 : effort_ == Effort::normal ? 0x1p23 : 0x1p27;
  }

  void drawEachFamily(int round) {
    constexpr std::array budgets{0x1p12, 0x1p5,  0x1p9, 0x1p7,  0x1p14, 0x1p10,
                                 0x1p6,  0x1p13, 0x1p8, 0x1p16, 0x1p11, 0x1p9};
    for (std::size_t family = 0; family < op_.families.size(); ++family) {
      if (op_.families[family].inputs == Inputs::special && round >= 2) continue;
      for (int copy = 0; copy < op_.families[family].weight; ++copy) {
        const double budget = budgets[(round + copy) % budgets.size()];
        if (add(shapes_.draw(random_.word(), budget), family)) followUp();
      }
    }
  }

  /// A ladder leaves little room for the other sizes, while a fast path or a tile's corner needs
  /// two sizes at once. So each pair meets as least, whole tiles and ragged, short and long.
  void crossAxes(std::size_t first, std::size_t second) {
    // More sizes make more pairs, so each gets less.
    const double limit = workLimit() / 16 / std::max(3.0, double(op_.sizes.size()));
    for (const std::uint64_t a : levelsOf(op_.sizes[first])) {
      for (const std::uint64_t b : levelsOf(op_.sizes[second])) {
        for (const std::uint64_t spread : {4, 1}) {  // Of the other sizes, above their least.
          Sizes sizes;
          for (const Size& size : op_.sizes) sizes.push_back(size.least + random_.below(spread));
          sizes[first] = a;
          sizes[second] = b;
          if (op_.reconcile) op_.reconcile(sizes);
          if (op_.work(sizes) > limit || !shapes_.admits(sizes)) continue;
          add(sizes, 0);
          followUp();
          break;
        }
      }
    }
  }

  /// The same addresses and shape again, which shows a kernel that remembers.
  void followUp() {
    PlannedCase next = cases_.back();
    const std::uint64_t choice = random_.below(6);
    if (choice == 0) cases_.back().repeated = true;
    if (choice == 1) next.recipe.valueSeed = random_.word();
    if (choice == 2) next.recipe.scalarSeed = random_.word();
    if (choice == 1 || (choice == 2 && !op_.scalars.empty())) cases_.push_back(next);
  }

  bool add(const std::optional<Sizes>& sizes, std::size_t family) {
    if (!sizes) return false;
    const Recipe recipe{*sizes, family, random_.word(), random_.word()};
    constexpr std::array fences{Fence::none, Fence::none, Fence::before, Fence::after};
    const Layout layout{fences[random_.below(fences.size())], unsigned(random_.below(16)),
                        unsigned(random_.below(4)), random_.oneIn(4)};
    cases_.push_back({recipe, layout});
    return true;
  }

  const Op& op_;
  Effort effort_;
  Random random_;
  ShapeSpace shapes_;
  std::vector<std::size_t> inDomain_;  // Indices of families.
  std::vector<PlannedCase> cases_;
};

}  // namespace

std::vector<PlannedCase> planCases(const Op& op, std::uint64_t seed, Effort effort,
                                   const Restriction& restriction) {
  return Planner(op, seed, effort, restriction).plan();
}

}  // namespace ulpine
