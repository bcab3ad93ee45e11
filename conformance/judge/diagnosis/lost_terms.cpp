#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <numeric>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

std::size_t strideOf(const Shape& shape, std::size_t axis) {
  return std::accumulate(shape.begin() + std::ptrdiff_t(axis) + 1, shape.end(), std::size_t(1),
                         std::multiplies());
}

/// The smallest failing shape, with values that all matter.
Case withPlainValues(const Lab& lab) {
  Case subject = lab.smallest().subject;
  Random random(0);
  for (const std::size_t i : floatingInputs(lab.op)) {
    editEach(subject.operands[i], [&](double) { return random.uniform(0.5, 1.5); });
  }
  for (std::size_t i = 0; i < lab.op.scalars.size(); ++i)
    subject.call.scalars[i] = float(lab.op.scalars[i].usual);
  if (lab.op.name == "cross_entropy") editEach(subject["labels"], [](double) { return 0; });
  subject.inputs = Inputs::any;
  return subject;
}

/// Finds the slices of one input, along one axis, that the kernel's result does not depend on.
class Sensitivity {
 public:
  Sensitivity(Lab& lab, const Case& subject, std::size_t operand, std::size_t axis)
      : lab_(lab),
        base_(subject),
        operand_(operand),
        axis_(axis),
        shape_(lab.op.shapeOf(lab.op.operands[operand], subject.call.sizes)),
        before_{base_, {}, base_.expect(lab.profile), lab.run(base_, {})} {}

  /// In ascending order. Only the ends of a long axis are tried.
  std::vector<std::size_t> lostSlices() {
    constexpr std::size_t eachEnd = 40;
    const std::size_t length = shape_[axis_],
                      tried = lab_.op.work(base_.call.sizes) > 0x1p14 ? 2 : eachEnd;
    std::vector<std::size_t> lost;
    for (std::size_t slice = 0; slice < length && !before_.trial.outcome.after.empty(); ++slice) {
      if ((slice < tried || slice + tried >= length) && isLost(slice)) lost.push_back(slice);
    }
    return lost;
  }

 private:
  bool isLost(std::size_t slice) {
    const std::size_t stride = strideOf(shape_, axis_);
    const auto inSlice = [&](std::size_t at) { return at / stride % shape_[axis_] == slice; };
    Probe after{base_};
    std::size_t next = 0, moved = 0;
    editEach(after.subject.operands[operand_],
             [&](double x) {  // Unequal steps, since softmax does not notice equal ones.
               return inSlice(next++) ? x + (moved++ % 2 == 0 ? 25 : 55) : x;
             });
    after.expectation = after.subject.expect(lab_.profile);
    after.trial = {lab_.rig.run(after.subject, {})};
    if (after.trial.outcome.after.empty()) return false;
    if (after.expected().empty()) {
      return !after.got().bytes().empty() &&
             after.expectation.back().allowed != before_.expectation.back().allowed &&
             std::ranges::equal(after.trial.outcome.after.back().bytes(),
                                before_.trial.outcome.after.back().bytes());
    }
    // An op that normalises still passes the slice through to its own place.
    const bool passesThrough =
        after.got().shape() == base_.operands[operand_].shape() && isOutputAxis();
    std::size_t shouldMove = 0;
    for (std::size_t at = 0; at < after.expected().size(); ++at) {
      const Estimate &old = before_.expected()[at], &now = after.expected()[at];
      const double storage = 2 * formatOf(lab_.type).ulp(old.value);
      if ((passesThrough && inSlice(at)) ||
          !(std::abs(now.value - old.value) > old.bound + now.bound + storage))
        continue;
      if (after.got()[at] != before_.got()[at]) return false;
      ++shouldMove;
    }
    return shouldMove != 0 && (passesThrough || !isOutputAxis());
  }

  bool isOutputAxis() const {
    const auto& output = std::ranges::find_if(lab_.op.operands, &Operand::isWritten)->extents;
    return std::ranges::count(output, lab_.op.operands[operand_].extents[axis_]) != 0;
  }

  Lab& lab_;
  const Case& base_;
  std::size_t operand_, axis_;
  Shape shape_;
  Probe before_;
};

/// Whether, on plain inputs of the smallest shape, only the last few places along `size` are wrong.
bool wrongOnlyAtTheEnd(Lab& lab, const std::string& size) {
  const Operand& output = *std::ranges::find_if(lab.op.operands, &Operand::isWritten);
  const std::size_t axis = std::ranges::find(output.extents, size) - output.extents.begin();
  if (axis == output.extents.size()) return false;
  Probe probe{withPlainValues(lab)};
  probe.expectation = probe.subject.expect(lab.profile);
  probe.trial = lab.run(probe.subject, lab.smallest().layout);
  if (!probe.trial.failed() || probe.trial.outcome.after.empty()) return false;
  const Shape& shape = probe.got().shape();
  for (std::size_t at = 0; at < probe.expected().size(); ++at) {
    if (probe.isWrongAt(at) && at / strideOf(shape, axis) % shape[axis] + 4 < shape[axis])
      return false;
  }
  return true;
}

}  // namespace

Finding explainSubgroups(Lab& lab) {
  const std::uint64_t width = lab.rig.device().info().subgroupSize;
  for (std::size_t axis = 0; width > 1 && axis < lab.op.sizes.size(); ++axis) {
    const auto within = [&](std::uint64_t low, std::uint64_t high) {
      return [=](const PlannedCase& c) {
        return low <= c.recipe.sizes[axis] && c.recipe.sizes[axis] <= high;
      };
    };
    const auto& [passed, failed, previous] = lab.history;
    // Right up to one subgroup, and mostly wrong from there on, whole multiples of it included.
    const auto beyond = within(width + 1, 4 * width), twice = within(2 * width, 2 * width);
    if (std::ranges::any_of(failed, within(0, width)) ||
        std::ranges::none_of(passed, within(2, width)) ||
        std::ranges::count_if(failed, beyond) <= std::ranges::count_if(passed, beyond) ||
        std::ranges::none_of(failed, twice)) {
      continue;
    }
    return Cause{"subgroups", fmt::format("it is right while {} fits one subgroup of {}: a barrier "
                                          "is missing, or a larger subgroup is assumed",
                                          lab.op.sizes[axis].name, width)};
  }
  return std::nullopt;
}

Finding explainLostTerms(Lab& lab) {
  if (hasOperand(lab.op, "tokens") || hasOperand(lab.op, "freqs")) return std::nullopt;  // No sums.
  const Case subject = withPlainValues(lab);
  for (const std::size_t i : floatingInputs(lab.op)) {
    const Operand& operand = lab.op.operands[i];
    for (std::size_t axis = operand.extents.size(); axis-- > 0;) {
      const auto lost = Sensitivity(lab, subject, i, axis).lostSlices();
      if (lost.empty()) continue;
      if (lost.size() == 1 && subject.operands[i].shape()[axis] == 2) {
        return Cause{"race",
                     "one term alone is right, but of two only one survives, as when threads add "
                     "to one place at once"};
      }
      const std::string which =
          lost.size() == 1
              ? fmt::format("the term at {}", lost.front())
              : fmt::format("{} terms from {} to {}", lost.size(), lost.front(), lost.back());
      return Cause{
          "dropped-terms",
          fmt::format("{} along {} {} lost: changing {} there does not change the result", which,
                      operand.extents[axis], lost.size() == 1 ? "is" : "are", operand.name)};
    }
  }
  return std::nullopt;
}

Finding explainSizeLimit(Lab& lab) {
  const Probe& probe = lab.smallest();
  const Sizes& sizes = probe.subject.call.sizes;
  const std::size_t axis = std::ranges::max_element(sizes) - sizes.begin();
  const std::string& name = lab.op.sizes[axis].name;
  const std::uint64_t limit = std::bit_floor(sizes[axis] + 1);
  const auto large = [&](std::uint64_t size) { return 2 * size > limit; };
  if (limit < 128 || sizes[axis] > limit + 2 || std::ranges::count_if(sizes, large) > 1)
    return std::nullopt;
  // A kernel may simply take another path from that size on. A limit shows as a crash, as a fault
  // of the highest tokens, labels or positions, or in the last outputs alone.
  const bool indexes =
      name == "vocab" || name == "offset" || (name == "cols" && hasOperand(lab.op, "labels"));
  if (!probe.trial.outcome.after.empty() && !indexes && !wrongOnlyAtTheEnd(lab, name))
    return std::nullopt;
  if (lab.judgesShader() && limit == 65536 && !indexes) {
    return Cause{
        "workgroup-limit",
        fmt::format(
            "it goes wrong as {} passes 65,535, the most workgroups that an axis is sure to have",
            name)};
  }
  return Cause{"size-limit", fmt::format("it goes wrong as {} passes {}: a buffer or a grid of "
                                         "fixed size, or an index held in too few bits",
                                         name, limit)};
}

}  // namespace ulpine
