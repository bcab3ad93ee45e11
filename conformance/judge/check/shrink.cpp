#include "conformance/judge/check/shrink.h"

#include <algorithm>
#include <deque>

#include "conformance/cases/shapes.h"
#include "conformance/cases/variation.h"
#include "conformance/data/bytes.h"

namespace ulpine {
namespace {

class Shrinker {
 public:
  Shrinker(Harness& harness, Counterexample found, const Profile& profile)
      : harness_(harness), best_(std::move(found)), profile_(profile) {}

  void reduceShape(Recipe recipe, const Restriction& restriction) {
    const Op& op = *best_.testCase.op;
    const Type type = best_.testCase.call.type;
    const Domain domain(type, profile_);
    const std::uint64_t firstSeed = recipe.valueSeed;
    ShapeSpace(op, restriction).shrink(Sizes(recipe.sizes), [&](const Sizes& sizes) {
      // Another shape gets other values, so a few are tried; more where they are cheap.
      recipe.sizes = sizes;
      for (int retry = 0; retry < (op.work(sizes) < 64 ? 12 : 3); ++retry) {
        recipe.valueSeed = firstSeed + retry;
        if (affordable() && adoptIfFailing(makeCase(op, type, domain, recipe))) return true;
      }
      return false;
    });
  }

  /// Makes all tensors dense, else each one, else all but one thing about it.
  void simplifyViews() {
    const auto adopt = [&](const Arrangements& simpler) {
      if (simpler == best_.layout.arrangements) return false;
      Arrangements before = std::exchange(best_.layout.arrangements, simpler);
      if (adoptIfFailing(best_.testCase)) return true;
      best_.layout.arrangements = std::move(before);
      return false;
    };
    if (adopt({})) return;
    for (std::size_t i = 0; i < best_.layout.arrangements.size(); ++i) {
      const Arrangement was = best_.layout.arrangements[i];
      for (const Arrangement& part :
           {Arrangement(), Arrangement{.offset = was.offset}, Arrangement{.padding = was.padding},
            Arrangement{.order = was.order}, Arrangement{.broadcast = was.broadcast}}) {
        Arrangements simpler = best_.layout.arrangements;
        simpler[i] = part;
        if (part == was || adopt(simpler)) break;
      }
    }
  }

  void simplifyValues() {
    // The precision gate judges a distribution, which editing would destroy.
    if (best_.trial.measurement.fault->gate == Gate::precision) return;
    if (best_.testCase.op->isDeep())
      return;  // Each try is many runs, and no few values explain it.
    allowance_ = fullAllowance;
    for (std::size_t i = 0; i < best_.testCase.operands.size(); ++i) {
      const Operand& operand = best_.testCase.op->operands[i];
      if (!operand.isRead() || !operand.isFloating()) continue;
      zeroRanges(i);
      for (const int bits : {1, 4, 8}) {
        if (edit(i, 0, best_.testCase.operands[i].size(),
                 [=](double x) { return truncated(x, bits); }))
          break;
      }
    }
  }

  Counterexample result() && { return std::move(best_); }

 private:
  /// In elements. A call costs a few thousand, and a new worker after a crash many more.
  static constexpr double fullAllowance = 0x1p23, callCost = 0x1p13, crashCost = 0x1p18;
  /// So much of a simulator's cost counts as one element.
  static constexpr double simulatedElement = 64;

  /// Towards zero, so that the value stays in the domain.
  static double truncated(double x, int bits) {
    const double spacing = Format{bits, -1022, 1023}.ulp(x);
    return std::isfinite(x) ? std::trunc(x / spacing) * spacing : x;
  }

  bool affordable() const { return allowance_ > 0; }

  bool adoptIfFailing(Case candidate) {
    const double before = harness_.observed.cost;
    Trial trial = tryCase(harness_, candidate, best_.layout, profile_);
    allowance_ -= (harness_.observed.cost - before) / simulatedElement;
    allowance_ -= callCost + candidate.op->work(candidate.call.sizes);
    if (trial.outcome.kind == Outcome::Kind::crashed) allowance_ -= crashCost;
    if (trial.outcome.kind == Outcome::Kind::hung) allowance_ = 0;
    // Slipping to another kind of fault would explain something other than what was found.
    if (!trial.failed() || trial.outcome.kind != best_.trial.outcome.kind) return false;
    const auto& finding = trial.measurement.fault->finding;
    if (finding && finding->kind != best_.trial.measurement.fault->finding->kind) return false;
    if (!trial.outcome.viewed) best_.layout.arrangements.clear();
    best_.testCase = std::move(candidate);
    best_.trial = std::move(trial);
    return true;
  }

  /// True if the range now has the changed values.
  bool edit(std::size_t operand, std::size_t from, std::size_t to, const auto& change) {
    if (!affordable()) return false;
    Case candidate = best_.testCase;
    if (candidate.inputs == Inputs::independent) candidate.inputs = Inputs::any;
    Tensor& tensor = candidate.operands[operand];
    std::vector<double> values(to - from);
    tensor.read(from, 1, values);
    std::ranges::transform(values, values.begin(), change);
    tensor.write(from, values);
    confine(candidate);
    return sameBytes(tensor.bytes(), best_.testCase.operands[operand].bytes()) ||
           adoptIfFailing(std::move(candidate));
  }

  /// Zeroes the whole operand, else each half of it, and so on down.
  void zeroRanges(std::size_t operand) {
    std::deque<std::pair<std::size_t, std::size_t>> ranges{
        {0, best_.testCase.operands[operand].size()}};
    for (int tries = 0; tries < 96 && !ranges.empty(); ++tries, ranges.pop_front()) {
      const auto [from, to] = ranges.front();
      if (edit(operand, from, to, [](double) { return 0.0; }) || to - from == 1) continue;
      ranges.emplace_back(from, (from + to) / 2);
      ranges.emplace_back((from + to) / 2, to);
    }
  }

  Harness& harness_;
  Counterexample best_;
  const Profile& profile_;
  double allowance_ = fullAllowance;
};

}  // namespace

Counterexample shrink(Harness& harness, Counterexample found, const Recipe& recipe,
                      const Profile& profile, const Restriction& restriction) {
  // Each try at a hang would cost the whole time-out.
  if (found.trial.outcome.kind == Outcome::Kind::hung) return found;
  Shrinker shrinker(harness, std::move(found), profile);
  shrinker.simplifyViews();
  shrinker.reduceShape(recipe, restriction);
  shrinker.simplifyValues();
  return std::move(shrinker).result();
}

}  // namespace ulpine
