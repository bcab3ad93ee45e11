#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <numeric>

#include "conformance/cases/families/families.h"
#include "conformance/cases/variation.h"
#include "conformance/data/bytes.h"
#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

std::size_t strideOf(const Shape& shape, std::size_t axis) {
  return std::accumulate(shape.begin() + std::ptrdiff_t(axis) + 1, shape.end(), std::size_t(1),
                         std::multiplies());
}

/// The smallest failing shape, with values that all matter.
Case withPlainValues(const Experiments& experiments) {
  Case testCase = experiments.smallest().testCase;
  Random random(0);
  for (const std::size_t i : floatingInputs(experiments.op)) {
    editEach(testCase.operands[i], [&](double) { return random.uniform(0.5, 1.5); });
  }
  for (std::size_t i = 0; i < experiments.op.scalars.size(); ++i)
    testCase.call.scalars[i] = float(experiments.op.scalars[i].usual);
  if (const auto labels = labelsOf(experiments.op))
    editEach(testCase.operands[*labels], [](double) { return 0; });
  testCase.inputs = Inputs::any;
  confine(testCase);
  return testCase;
}

/// Finds the slices of one input, along one axis, that the kernel's result does not depend on.
class Sensitivity {
 public:
  Sensitivity(Experiments& experiments, const Case& testCase, std::size_t operand, std::size_t axis)
      : experiments_(experiments),
        base_(testCase),
        operand_(operand),
        axis_(axis),
        shape_(experiments.op.operands[operand].shapeAt(testCase.call.sizes)),
        before_{base_,
                {},
                experiments.expect(base_),
                experiments.run(base_, {}),
                experiments.smallest().output} {}

  /// In ascending order. Only the ends of a long axis are tried.
  std::vector<std::size_t> lostSlices() {
    constexpr std::size_t eachEnd = 40;
    const std::size_t length = shape_[axis_],
                      tried = experiments_.op.work(base_.call.sizes) > 0x1p14 ? 2 : eachEnd;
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
    Probe after{.testCase = base_, .output = before_.output};
    std::size_t next = 0, moved = 0;
    editEach(after.testCase.operands[operand_],
             [&](double x) {  // Unequal steps, since softmax does not notice equal ones.
               return inSlice(next++) ? x + (moved++ % 2 == 0 ? 25 : 55) : x;
             });
    after.expectation = experiments_.expect(after.testCase);
    after.trial = {experiments_.harness.run(after.testCase, {})};
    if (after.trial.outcome.after.empty()) return false;
    if (after.expected().empty()) {
      return !after.got().bytes().empty() &&
             after.expectation.back().allowed != before_.expectation.back().allowed &&
             sameBytes(after.trial.outcome.after.back().bytes(),
                       before_.trial.outcome.after.back().bytes());
    }
    // An op that normalises still passes the slice through to its own place.
    const bool passesThrough =
        after.got().shape() == base_.operands[operand_].shape() && isOutputAxis();
    std::size_t shouldMove = 0;
    for (std::size_t at = 0; at < after.expected().size(); ++at) {
      const Estimate &old = before_.expected()[at], &now = after.expected()[at];
      const double storage = 2 * formatOf(experiments_.type).ulp(old.value);
      if ((passesThrough && inSlice(at)) ||
          !(std::abs(now.value - old.value) > old.bound + now.bound + storage))
        continue;
      if (after.got()[at] != before_.got()[at]) return false;
      ++shouldMove;
    }
    return shouldMove != 0 && (passesThrough || !isOutputAxis());
  }

  bool isOutputAxis() const {
    const std::vector<std::string> output =
        experiments_.op.operands[before_.operand()].extentTexts();
    return std::ranges::count(output, experiments_.op.operands[operand_].extentTexts()[axis_]) != 0;
  }

  Experiments& experiments_;
  const Case& base_;
  std::size_t operand_, axis_;
  Shape shape_;
  Probe before_;
};

/// Whether an integer input goes up to just below `size`.
bool boundsAnIndex(const Case& testCase, std::uint64_t size) {
  const std::vector<Interval> values =
      testCase.op->valuesAt(testCase.call.sizes, testCase.call.scalars);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Operand& operand = testCase.op->operands[i];
    if (operand.isFloating() || !operand.isRead() || operand.fixedType == Type::u64) continue;
    if (values[i].high + 1 == double(size) ||
        !allWithin(testCase.operands[i], -infinity, double(size) - 2))
      return true;
  }
  return false;
}

/// Whether, on plain inputs of the smallest shape, only the last few places along `size` are wrong.
bool wrongOnlyAtTheEnd(Experiments& experiments, const std::string& size) {
  const std::vector<std::string> extents =
      experiments.op.operands[experiments.smallest().operand()].extentTexts();
  const std::size_t axis = std::ranges::find(extents, size) - extents.begin();
  if (axis == extents.size()) return false;
  Probe probe{.testCase = withPlainValues(experiments), .output = experiments.smallest().output};
  probe.expectation = experiments.expect(probe.testCase);
  probe.trial = experiments.run(probe.testCase, experiments.smallest().layout);
  if (!probe.trial.failed() || probe.trial.outcome.after.empty()) return false;
  const Shape& shape = probe.got().shape();
  for (std::size_t at = 0; at < probe.expected().size(); ++at) {
    if (probe.isWrongAt(at) && at / strideOf(shape, axis) % shape[axis] + 4 < shape[axis])
      return false;
  }
  return true;
}

}  // namespace

Finding explainSubgroups(Experiments& experiments) {
  const std::uint64_t width = experiments.harness.device().info().subgroupSize;
  for (std::size_t axis = 0; width > 1 && axis < experiments.op.sizes.size(); ++axis) {
    const auto within = [&](std::uint64_t low, std::uint64_t high) {
      return [=](const PlannedCase& c) {
        return low <= c.recipe.sizes[axis] && c.recipe.sizes[axis] <= high;
      };
    };
    const auto& [passed, failed, previous] = experiments.history;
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
                                          experiments.op.sizes[axis].name, width)};
  }
  return std::nullopt;
}

Finding explainLostTerms(Experiments& experiments) {
  if (experiments.op.graph && std::ranges::none_of(experiments.op.graph->outputs, &Node::reduces))
    return std::nullopt;
  const Case testCase = withPlainValues(experiments);
  for (const std::size_t i : floatingInputs(experiments.op)) {
    const Operand& operand = experiments.op.operands[i];
    for (std::size_t axis = operand.extents.size(); axis-- > 0;) {
      const auto lost = Sensitivity(experiments, testCase, i, axis).lostSlices();
      if (lost.empty()) continue;
      if (lost.size() == 1 && testCase.operands[i].shape()[axis] == 2) {
        return Cause{"race",
                     "one term alone is right, but of two only one survives, as when threads add "
                     "to one place at once"};
      }
      const std::string which =
          lost.size() == 1
              ? fmt::format("the term at {}", lost.front())
              : fmt::format("{} terms from {} to {}", lost.size(), lost.front(), lost.back());
      return Cause{"dropped-terms",
                   fmt::format("{} along {} {} lost: changing {} there does not change the result",
                               which, toText(operand.extents[axis]),
                               lost.size() == 1 ? "is" : "are", operand.name)};
    }
  }
  return std::nullopt;
}

Finding explainSizeLimit(Experiments& experiments) {
  if (experiments.op.hasOneShape()) return std::nullopt;
  const Probe& probe = experiments.smallest();
  const Sizes& sizes = probe.testCase.call.sizes;
  const std::size_t axis = std::ranges::max_element(sizes) - sizes.begin();
  const std::string& name = experiments.op.sizes[axis].name;
  const std::uint64_t limit = std::bit_floor(sizes[axis] + 1);
  const auto large = [&](std::uint64_t size) { return 2 * size > limit; };
  if (limit < 128 || sizes[axis] > limit + 2 || std::ranges::count_if(sizes, large) > 1)
    return std::nullopt;
  // A kernel may simply take another path from that size on. A limit shows as a crash, as a fault
  // of the highest tokens, labels or positions, or in the last outputs alone.
  const bool indexes =
      !experiments.op.sizes[axis].isExtent || boundsAnIndex(probe.testCase, sizes[axis]);
  if (!probe.trial.outcome.after.empty() && !indexes && !wrongOnlyAtTheEnd(experiments, name))
    return std::nullopt;
  if (experiments.judgesShader() && limit == 65536 && !indexes) {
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
