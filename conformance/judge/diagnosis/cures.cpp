#include <fmt/core.h>
#include <algorithm>
#include <numeric>
#include <set>

#include "conformance/graph/patterns.h"
#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

const Cause missingMaximum{"missing-maximum",
                           "it passes once the scores are near 0: the maximum is not subtracted, "
                           "misses some elements, or starts from a finite value"};

bool editInputs(Case& testCase, const std::function<double(double)>& edit) {
  bool changed = false;
  for (const std::size_t i : floatingInputs(*testCase.op))
    changed |= editEach(testCase.operands[i], edit);
  return changed;
}

bool sameValues(const Expectation& left, const Expectation& right) {
  const auto same = [](const Estimate& a, const Estimate& b) { return a.value == b.value; };
  return std::ranges::equal(left.front().elements, right.front().elements, same);
}

bool hasLimitThatVaries(const Node* node) {
  return std::ranges::any_of(node->limits, [](const Edge& limit) { return !limit.axes.empty(); });
}

/// An input whose last row changes outputs that must not see it, as a later key would.
std::optional<std::size_t> inputSeenEarly(Experiments& experiments) {
  if (!experiments.op.graph ||
      std::ranges::none_of(experiments.op.graph->nodes, hasLimitThatVaries))
    return std::nullopt;
  Probe before = experiments.smallest();
  editInputs(before.testCase, [](double) { return 0.5; });
  const auto run = [&](Probe& probe) {
    probe.expectation = experiments.expect(probe.testCase);
    probe.trial = {experiments.harness.run(probe.testCase, probe.layout)};
    return !probe.trial.outcome.after.empty();
  };
  if (!run(before)) return std::nullopt;
  for (const std::size_t i : floatingInputs(experiments.op)) {
    Probe after = before;
    Tensor& input = after.testCase.operands[i];
    for (std::size_t at = input.size() - input.size() / input.shape().front(); at < input.size();
         ++at)
      input.set(at, 1000);
    for (std::size_t at = 0; at < before.expected().size() && (at > 0 || run(after)); ++at) {
      const Estimate &old = before.expected()[at], &now = after.expected()[at];
      const bool untouched = old.judged() && old.value == now.value && old.bound == now.bound;
      if (untouched && std::isfinite(before.got()[at]) && before.got()[at] != after.got()[at] &&
          after.isWrongAt(at))
        return i;
    }
  }
  return std::nullopt;
}

bool centreOnMaximum(Case& testCase) {
  return editRows(testCase, Hazard::logits, [](std::span<double> row) {
    double top = -infinity;
    for (const double x : row) top = std::isfinite(x) ? std::max(top, x) : top;
    for (double& x : row) x -= std::isfinite(top) ? top : 0;
  });
}

/// Leaves each row's maximum as it is, so a kernel that does not subtract it is no better off.
bool raiseTheUnlikely(Case& testCase) {
  return editRows(testCase, Hazard::logits, [](std::span<double> row) {
    const double floor = std::ranges::max(row) - 64;
    for (double& x : row) x = std::isfinite(x) ? std::max(x, floor) : x;
  });
}

/// Whether each wrong element is the logarithm of a number at the foot of f32's range, or below it.
bool onlyTinyProbabilitiesFail(const Probe& probe) {
  for (std::size_t at = 0; at < probe.expected().size(); ++at) {
    if (std::abs(probe.expected()[at].value) < 80 && probe.isWrongAt(at)) return false;
  }
  return true;
}

bool centreOnMean(Case& testCase) {
  return editRows(testCase, Hazard::squares, [](std::span<double> row) {
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / double(row.size());
    for (double& x : row) x -= mean;
  });
}

/// Keeps each row's offset and spread, but gives it a mean that the storage type holds exactly.
bool makeMeanExact(Case& testCase) {
  editRows(testCase, Hazard::squares,
           [format = formatOf(testCase.call.type)](std::span<double> row) {
             const auto [low, high] = std::ranges::minmax(row);
             const double step = 2 * format.ulp(std::max(-low, high));
             const double middle = std::trunc((low + high) / 2 / step) * step;
             const double spread = std::max(std::floor((high - low) / 2 / step), 1.0) * step;
             std::ranges::fill(row, middle);
             for (std::size_t i = 0; i + 1 < row.size(); i += 2) {
               row[i] += spread;
               row[i + 1] -= spread;
             }
           });
  return true;
}

/// Scales attention's queries until no score is past ±32, where exp is safe with no maximum.
bool tameScores(Case& testCase) {
  const auto largest = [&](const Aim& aim) {
    double top = 0;
    for (const double x : testCase.operands[aim.operand].values()) top = std::max(top, std::abs(x));
    return top;
  };
  const Scores& scores = *testCase.op->aims.scores;
  const double reach = (scores.scale ? testCase.call.scalars[*scores.scale] : 1) *
                       largest(scores.queries) * largest(scores.keys);
  return reach > 8 && editEach(testCase.operands[scores.queries.operand],
                               [&](double x) { return x * 8 / reach; });
}

/// Moves each repeat of a value below everything else.
bool breakTies(Case& testCase) {
  return editRows(testCase, Hazard::ranks, [format = formatOf(testCase.call.type)](Row row) {
    std::set<double> seen;
    double lowest = 0;
    for (const double x : row) lowest = std::isfinite(x) ? std::min(lowest, x) : lowest;
    for (double& x : row) {
      if (!seen.insert(x).second && std::isfinite(x))
        x = lowest -= format.ulp(std::max(-lowest, 1.0));
    }
  });
}

bool takesLogOfWeights(const Op& op) {
  return op.graph && std::ranges::any_of(op.graph->nodes, [](const Node* node) {
           return node->kind == Node::Kind::function && node->id == ofWeights;
         });
}

bool alwaysBreaksDown(const Experiments& experiments) {
  return std::ranges::none_of(experiments.failing, [](const Probe& probe) {
    return std::isfinite(probe.trial.measurement.maxUlp);
  });
}

Finding explainRange(Experiments& experiments) {
  const Probe& smallest = experiments.smallest();
  if (smallest.expected().empty()) return std::nullopt;
  Case offZero = smallest.testCase;
  if (std::isnan(smallest.trial.measurement.maxUlp) &&
      !editEach(offZero.operands.front(), [](double) { return 0; }) &&
      editEach(offZero.operands.front(), [](double) { return 0x1p-10; }) &&
      experiments.passes(offZero, smallest.layout)) {
    return Cause{"zero-over-zero",
                 "it gives NaN at 0 and is right just beside it, as with 0/0 or 0·∞"};
  }
  if (!alwaysBreaksDown(experiments)) return std::nullopt;
  if (!experiments.curedBy(
          [](Case& c) { return editInputs(c, [](double x) { return std::clamp(x, -4.0, 4.0); }); }))
    return std::nullopt;
  if (experiments.op.aims.has(Hazard::logits))
    return missingMaximum;  // The only way for eˣ⁻ᵐ to overflow.
  const bool shader = experiments.judgesShader();
  return Cause{"overflow",
               fmt::format("an intermediate overflows although the result fits: it passes once the "
                           "inputs are small{}",
                           shader ? "; the shader leans on what Vulkan does not promise, such as a "
                                    "tanh that saturates or arithmetic on infinities"
                                  : "")};
}

}  // namespace

Finding explainUnusedElements(Experiments& experiments) {
  if (const auto input = inputSeenEarly(experiments)) {
    return Cause{"reads-unused", fmt::format("an output changes with a later row of {}: a causal "
                                             "mask is missing, or off by some places",
                                             experiments.op.operands[*input].name)};
  }
  if (!experiments.op.particulars.anyPadding) return std::nullopt;
  const double poison = Domain(experiments.type, experiments.profile).largest;
  const auto unmasked = [&](Case& testCase) {
    // A masked element takes its neighbour's value, which neither a sum by 0 nor a maximum minds.
    const auto unmask = [&](const auto& masked) {
      double previous = 0;
      return editEach(testCase.operands.front(),
                      [&](double x) { return previous = masked(x) ? previous : x; });
    };
    if (unmask([](double x) { return !std::isfinite(x); })) return true;
    const Expectation before = experiments.expect(testCase);
    return unmask([&](double x) { return x == poison; }) &&
           sameValues(before, experiments.expect(testCase));
  };
  Case smallest = experiments.smallest().testCase;
  if (!unmasked(smallest) || !experiments.passes(smallest, experiments.smallest().layout))
    return std::nullopt;
  return Cause{"reads-unused",
               "masked elements leak in, as when a mask multiplies by 0 and meets NaN or ∞"};
}

Finding explainHardInputs(Experiments& experiments) {
  const auto finite = [&](Case& c) {
    const double low = -Domain(experiments.type, experiments.profile).largest / 64;
    return editInputs(c, [&](double x) { return x == -infinity ? low : x; });
  };
  if (hasFamily(experiments.op, "tiles of −∞") && experiments.curedBy(finite)) {
    return Cause{"minus-infinity",
                 "it passes once −∞ is replaced by a low finite number: look for −∞ − (−∞), 0·∞ or "
                 "a finite starting value"};
  }
  if ((experiments.op.aims.has(Hazard::logits) && alwaysBreaksDown(experiments) &&
       experiments.curedBy(centreOnMaximum)) ||
      (experiments.op.aims.scores && alwaysBreaksDown(experiments) &&
       experiments.curedBy(tameScores))) {
    return missingMaximum;
  }
  if (takesLogOfWeights(experiments.op) &&
      std::ranges::all_of(experiments.failing, onlyTinyProbabilitiesFail) &&
      experiments.curedBy(raiseTheUnlikely)) {
    return Cause{"formula-variant",
                 "it is wrong only where the probability underflows, as log(softmax(x)) is"};
  }
  if (experiments.op.aims.has(Hazard::terms) && experiments.curedBy(centreOnMean)) {
    if (experiments.failsOnOrdinaryInputs() && experiments.curedBy(makeMeanExact)) {
      return Cause{"narrow-accumulator",
                   "it passes wherever a row's mean is exact: the mean is kept in too few bits"};
    }
    return Cause{
        "cancellation",
        "it passes once each row's mean is removed: the variance cancels, as E[x²] − E[x]² does"};
  }
  if (experiments.op.aims.has(Hazard::ranks) && experiments.curedBy(breakTies)) {
    return Cause{
        "tie-break",
        "it passes once all values differ: equal values are dropped or taken in the wrong order"};
  }
  return explainRange(experiments);
}

}  // namespace ulpine
