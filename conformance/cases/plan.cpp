#include "conformance/cases/plan.h"

#include <algorithm>
#include <array>

#include "conformance/cases/named_shapes.h"
#include "conformance/cases/shapes.h"

namespace ulpine {
namespace {

constexpr double mostWork = 0x1p27;

std::vector<std::uint64_t> levelsOf(const Size& size) {
  std::vector<std::uint64_t> levels{size.least, 8, 64, 128, 131, 1024, 1031};
  std::erase_if(levels,
                [&](std::uint64_t level) { return level < size.least || level > size.reach; });
  return levels;
}

class Planner {
 public:
  Planner(const Op& op, std::uint64_t seed, Effort effort, const Restriction& restriction,
          const std::vector<std::string>& conditions)
      : op_(op), effort_(effort), random_(seed, op.name), shapes_(op, restriction) {
    for (std::size_t family = 0; family < op.families.size(); ++family) {
      if (op.families[family].inputs != Inputs::special) inDomain_.push_back(family);
    }
    growNamed(namedShapes(op, conditions, restriction));
  }

  std::vector<PlannedCase> plan() && {
    for (int round = 0; round < (effort_ == Effort::thorough ? 4 : 1); ++round) climbLadders();
    // Small cases first, so that a kernel that always crashes or hangs does so on a simple one.
    std::ranges::stable_sort(cases_, {}, [&](auto& c) { return op_.work(c.recipe.sizes); });
    visitFixedShapes();
    const int rounds = effort_ == Effort::quick ? 3 : effort_ == Effort::normal ? 12 : 96;
    for (int round = 0; round < rounds; ++round) drawEachFamily(round);
    for (std::size_t second = 1; second < op_.sizes.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) crossAxes(first, second);
    }
    for (const Sizes& sizes : named_) {
      visit(sizes);
      cases_.back().repeated = true;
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

  void visitFixedShapes() {
    for (const Sizes& sizes : fixedShapesOf(op_)) {
      if (shapes_.admits(sizes) && op_.work(sizes) <= workLimit()) visit(sizes);
    }
  }

  void visit(const Sizes& sizes) {
    for (const std::size_t family : inDomain_) {
      const bool essential = family == 0 || op_.families[family].inputs == Inputs::independent;
      if (essential || op_.work(sizes) <= workLimit() / 256) add(sizes, family);
    }
  }

  /// Keeps each shape, and the same grown along one axis at a time.
  void growNamed(const std::vector<Sizes>& shapes) {
    if (shapes.empty()) return;
    // A kernel that takes only large shapes is judged on them at any effort.
    const double limit = std::clamp(2 * op_.work(shapes.front()), workLimit(), mostWork);
    const auto keep = [&](const Sizes& sizes, double most) {
      if (op_.work(sizes) <= most && shapes_.admits(sizes)) named_.push_back(sizes);
    };
    for (const Sizes& least : shapes) {
      keep(least, limit);
      for (std::size_t axis = 0; axis < least.size(); ++axis) {
        for (const std::uint64_t value : {3, 8, 64, 131}) {
          Sizes sizes = least;
          sizes[axis] = value;
          if (value > least[axis]) keep(sizes, value == 3 ? limit : workLimit() / 4);
        }
      }
    }
    std::ranges::stable_sort(named_, {}, [&](const Sizes& sizes) { return op_.work(sizes); });
  }

  /// A fixed size is seldom drawn, so the smaller named shapes stand in, for a bounded cost.
  std::optional<Sizes> drawOrNamed(double budget) {
    std::optional<Sizes> sizes = shapes_.draw(random_.word(), budget);
    if (sizes || named_.empty() || namedWork_ > 8 * workLimit()) return sizes;
    sizes = named_[random_.below(1 + random_.below(1 + named_.size() / 2))];
    namedWork_ += op_.work(*sizes);
    return sizes;
  }

  double workLimit() const {
    return effort_ == Effort::quick ? 0x1p18 : effort_ == Effort::normal ? 0x1p23 : mostWork;
  }

  void drawEachFamily(int round) {
    constexpr std::array budgets{0x1p12, 0x1p5,  0x1p9, 0x1p7,  0x1p14, 0x1p10,
                                 0x1p6,  0x1p13, 0x1p8, 0x1p16, 0x1p11, 0x1p9};
    for (std::size_t family = 0; family < op_.families.size(); ++family) {
      if (op_.families[family].inputs == Inputs::special && round >= 2) continue;
      for (int copy = 0; copy < op_.families[family].weight; ++copy) {
        const double budget = budgets[(round + copy) % budgets.size()];
        if (add(drawOrNamed(budget), family)) followUp();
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
          op_.reconcile(sizes);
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
    const Placement layout{fences[random_.below(fences.size())], unsigned(random_.below(16)),
                           unsigned(random_.below(4)), random_.oneIn(4)};
    cases_.push_back({recipe, layout});
    return true;
  }

  const Op& op_;
  Effort effort_;
  Random random_;
  ShapeSpace shapes_;
  std::vector<std::size_t> inDomain_;  // Indices of families.
  std::vector<Sizes> named_;           // Least work first.
  double namedWork_ = 0;
  std::vector<PlannedCase> cases_;
};

}  // namespace

std::vector<PlannedCase> planCases(const Op& op, std::uint64_t seed, Effort effort,
                                   const Restriction& restriction,
                                   const std::vector<std::string>& conditions) {
  return Planner(op, seed, effort, restriction, conditions).plan();
}

}  // namespace ulpine
