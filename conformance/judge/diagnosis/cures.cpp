#include <fmt/core.h>
#include <algorithm>
#include <numeric>
#include <set>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

const Cause missingMaximum{"missing-maximum",
                           "it passes once the scores are near 0: the maximum is not subtracted, "
                           "misses some elements, or starts from a finite value"};

bool editRows(Case& subject, const std::function<void(std::span<double>)>& edit) {
  Tensor& x = subject.operands.front();
  std::vector<double> values = x.values();
  const std::size_t length =
      subject.op->shapeOf(subject.op->operands.front(), subject.call.sizes).back();
  for (std::size_t at = 0; at < values.size(); at += length)
    edit(std::span(values).subspan(at, length));
  auto next = values.begin();
  return editEach(x, [&](double) { return *next++; });
}

bool editInputs(Case& subject, const std::function<double(double)>& edit) {
  bool changed = false;
  for (const std::size_t i : floatingInputs(*subject.op))
    changed |= editEach(subject.operands[i], edit);
  return changed;
}

bool sameValues(const Expectation& left, const Expectation& right) {
  const auto same = [](const Estimate& a, const Estimate& b) { return a.value == b.value; };
  return std::ranges::equal(left.front().elements, right.front().elements, same);
}

/// Whether outputs that must not see the last key change with it.
bool seesTheFuture(Lab& lab) {
  Case subject = lab.smallest().subject;
  if (!hasOperand(lab.op, "v") || subject.size("t") < 2) return false;
  editInputs(subject, [](double) { return 0.5; });
  const Outcome before = lab.rig.run(subject, lab.smallest().layout);
  Tensor& v = subject["v"];
  for (std::size_t at = v.size() - v.size() / v.shape().front(); at < v.size(); ++at)
    v.set(at, 1000);
  const Outcome after = lab.rig.run(subject, lab.smallest().layout);
  if (before.after.empty() || after.after.empty()) return false;
  const auto first = before.after.back().bytes(), second = after.after.back().bytes();
  const std::size_t earlier = first.size() - first.size() / subject.size("t");
  return !std::ranges::equal(first.first(earlier), second.first(earlier));
}

bool centreOnMaximum(Case& subject) {
  return editRows(subject, [](std::span<double> row) {
    double top = -infinity;
    for (const double x : row) top = std::isfinite(x) ? std::max(top, x) : top;
    for (double& x : row) x -= std::isfinite(top) ? top : 0;
  });
}

/// Leaves each row's maximum as it is, so a kernel that does not subtract it is no better off.
bool raiseTheUnlikely(Case& subject) {
  return editRows(subject, [](std::span<double> row) {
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

bool centreOnMean(Case& subject) {
  return editRows(subject, [](std::span<double> row) {
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / double(row.size());
    for (double& x : row) x -= mean;
  });
}

/// Keeps each row's offset and spread, but gives it a mean that the storage type holds exactly.
bool makeMeanExact(Case& subject) {
  editRows(subject, [format = formatOf(subject.call.type)](std::span<double> row) {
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
bool tameScores(Case& subject) {
  const auto largest = [&](const char* name) {
    double top = 0;
    for (const double x : subject.values(name)) top = std::max(top, std::abs(x));
    return top;
  };
  const double reach = subject.scalar("scale") * largest("q") * largest("k");
  return reach > 8 && editEach(subject["q"], [&](double x) { return x * 8 / reach; });
}

/// Moves each repeat of a value below everything else.
bool breakTies(Case& subject) {
  std::set<double> seen;
  double lowest = 0;
  for (const double x : subject.operands.front().values())
    lowest = std::isfinite(x) ? std::min(lowest, x) : lowest;
  const Format format = formatOf(subject.call.type);
  return editEach(subject.operands.front(), [&](double x) {
    if (seen.insert(x).second || !std::isfinite(x)) return x;
    return lowest -= format.ulp(std::max(-lowest, 1.0));
  });
}

bool alwaysBreaksDown(const Lab& lab) {
  return std::ranges::none_of(lab.failing, [](const Probe& probe) {
    return std::isfinite(probe.trial.measurement.maxUlp);
  });
}

Finding explainRange(Lab& lab) {
  const Probe& smallest = lab.smallest();
  if (smallest.expected().empty()) return std::nullopt;
  Case offZero = smallest.subject;
  if (std::isnan(smallest.trial.measurement.maxUlp) &&
      !editEach(offZero.operands.front(), [](double) { return 0; }) &&
      editEach(offZero.operands.front(), [](double) { return 0x1p-10; }) &&
      lab.passes(offZero, smallest.layout)) {
    return Cause{"zero-over-zero",
                 "it gives NaN at 0 and is right just beside it, as with 0/0 or 0·∞"};
  }
  if (!alwaysBreaksDown(lab)) return std::nullopt;
  if (!lab.curedBy(
          [](Case& c) { return editInputs(c, [](double x) { return std::clamp(x, -4.0, 4.0); }); }))
    return std::nullopt;
  if (hasFamily(lab.op, "rising maximum"))
    return missingMaximum;  // The only way for eˣ⁻ᵐ to overflow.
  const bool shader = lab.judgesShader();
  return Cause{"overflow",
               fmt::format("an intermediate overflows although the result fits: it passes once the "
                           "inputs are small{}",
                           shader ? "; the shader leans on what Vulkan does not promise, such as a "
                                    "tanh that saturates or arithmetic on infinities"
                                  : "")};
}

}  // namespace

Finding explainUnusedElements(Lab& lab) {
  if (seesTheFuture(lab))
    return Cause{"reads-unused",
                 "a query sees a later key: the causal mask is missing or off by some keys"};
  if (lab.op.domain.find("any bits") == std::string_view::npos) return std::nullopt;
  const double poison = Domain(lab.type, lab.profile).largest;
  const auto unmasked = [&](Case& subject) {
    // A masked element takes its neighbour's value, which neither a sum by 0 nor a maximum minds.
    const auto unmask = [&](const auto& masked) {
      double previous = 0;
      return editEach(subject.operands.front(),
                      [&](double x) { return previous = masked(x) ? previous : x; });
    };
    if (unmask([](double x) { return !std::isfinite(x); })) return true;
    const Expectation before = subject.expect(lab.profile);
    return unmask([&](double x) { return x == poison; }) &&
           sameValues(before, subject.expect(lab.profile));
  };
  Case smallest = lab.smallest().subject;
  if (!unmasked(smallest) || !lab.passes(smallest, lab.smallest().layout)) return std::nullopt;
  return Cause{"reads-unused",
               "masked elements leak in, as when a mask multiplies by 0 and meets NaN or ∞"};
}

Finding explainHardInputs(Lab& lab) {
  const auto finite = [&](Case& c) {
    const double low = -Domain(lab.type, lab.profile).largest / 64;
    return editEach(c.operands.front(), [&](double x) { return x == -infinity ? low : x; });
  };
  if (hasFamily(lab.op, "tiles of −∞") && lab.curedBy(finite)) {
    return Cause{"minus-infinity",
                 "it passes once −∞ is replaced by a low finite number: look for −∞ − (−∞), 0·∞ or "
                 "a finite starting value"};
  }
  if ((hasFamily(lab.op, "rising maximum") && alwaysBreaksDown(lab) &&
       lab.curedBy(centreOnMaximum)) ||
      (lab.op.name == "attention" && alwaysBreaksDown(lab) && lab.curedBy(tameScores))) {
    return missingMaximum;
  }
  if (lab.op.name == "log_softmax" && std::ranges::all_of(lab.failing, onlyTinyProbabilitiesFail) &&
      lab.curedBy(raiseTheUnlikely)) {
    return Cause{"formula-variant",
                 "it is wrong only where the probability underflows, as log(softmax(x)) is"};
  }
  if (lab.op.name == "layer_norm" && lab.curedBy(centreOnMean)) {
    if (lab.failsOnOrdinaryInputs() && lab.curedBy(makeMeanExact)) {
      return Cause{"narrow-accumulator",
                   "it passes wherever a row's mean is exact: the mean is kept in too few bits"};
    }
    return Cause{
        "cancellation",
        "it passes once each row's mean is removed: the variance cancels, as E[x²] − E[x]² does"};
  }
  if (hasFamily(lab.op, "tied best") && lab.curedBy(breakTies)) {
    return Cause{
        "tie-break",
        "it passes once all values differ: equal values are dropped or taken in the wrong order"};
  }
  return explainRange(lab);
}

}  // namespace ulpine
