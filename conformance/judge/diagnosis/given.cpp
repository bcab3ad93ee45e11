// Causes that one call's outputs can show.
#include <fmt/core.h>
#include <algorithm>
#include <bit>

#include "conformance/cases/rows.h"
#include "conformance/judge/diagnosis/hypotheses.h"
#include "conformance/judge/diagnosis/rivals.h"

namespace ulpine {
namespace {

/// The oracle's work on each kind of hypothesis, and on one case.
constexpr double allowanceOfEach = 0x1p26, mostWorkOfOne = 0x1p25;

/// The rows about the fault, where rows are independent, and otherwise all.
Counterexample partAround(const Case& whole, std::span<const Tensor> after, const Fault& fault) {
  const Op& op = *whole.op;
  Counterexample part{whole, {}, {{.after = {after.begin(), after.end()}}}};
  if (!hasIndependentRows(op) || !fault.element) return part;
  const std::size_t size = op.rows()->size, rows = whole.call.sizes[size];
  Call call = whole.call;
  while (call.sizes[size] > 2 && op.work(call.sizes) > 0x1p14) call.sizes[size] /= 2;
  if (!op.admits(call.sizes)) return part;
  const auto [operand, element] = *fault.element;
  const std::size_t first =
      std::min(element / (after[operand].size() / rows), rows - call.sizes[size]);
  const auto cut = [&](std::span<const Tensor> tensors) {
    std::vector<Tensor> kept(tensors.begin(), tensors.end());
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (!leadsWithRows(op.operands[i], *op.rows())) continue;
      kept[i] = Tensor(kept[i].type(), op.operands[i].shapeAt(call.sizes));
      const std::span bytes = kept[i].editBytes();
      std::copy_n(&tensors[i].bytes()[first * (bytes.size() / call.sizes[size])], bytes.size(),
                  bytes.begin());
    }
    return kept;
  };
  return {Case(op, call, cut(whole.operands)), {}, {{.after = cut(after)}}};
}

/// The one factor that fits best, if it fits every element far better than the truth does.
Finding commonFactor(const Probe& probe) {
  double products = 0, squares = 0, errors = 0;
  for (std::size_t at = 0; at < probe.expected().size(); ++at) {
    const double y = probe.expected()[at].value, got = probe.got()[at];
    if (!probe.expected()[at].judged()) continue;
    products += y * got, squares += y * y, errors += (got - y) * (got - y);
  }
  const double factor = products / squares, explained = (factor - 1) * (factor - 1) * squares;
  if (probe.expected().size() < 8 || !(explained > 0.9999 * errors) || factor == 0)
    return std::nullopt;
  return Cause{"formula-variant",
               fmt::format("the results are {:.7g} times the right ones", factor)};
}

/// A last term, a last tile, or what is left over after whole tiles.
Finding lostTail(const Probes& probes) {
  std::vector<std::uint64_t> counts;
  Sizes sizes = probes.smallest().testCase.call.sizes;
  if (!probes.op.formula || probes.op.isDeep()) return std::nullopt;
  for (const Operand& operand :
       probes.op.hasOneShape() ? probes.op.operands : std::vector<Operand>())
    std::ranges::copy(operand.shapeAt(probes.smallest().testCase.call.sizes),
                      std::back_inserter(sizes));
  for (std::uint64_t tile = 1; tile < std::ranges::max(sizes); tile *= 2) {
    counts.push_back(tile);
    for (const std::uint64_t size : sizes) {
      if (size > tile && size % tile != 0) counts.push_back(size % tile);
    }
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  for (const std::uint64_t count : counts) {
    for (const RivalFormula& rival : rivalsLosing(*probes.op.formula, count)) {
      const Graph graph(rival.formula);
      if (probes.explainedBy([&](const Case& c) { return c.expectBy(graph, probes.profile); }))
        return Cause{rival.kind, rival.text};
    }
  }
  return std::nullopt;
}

}  // namespace

Cause diagnoseGiven(const Case& testCase, std::span<const Tensor> after, const Profile& profile,
                    const Fault& fault) {
  if (!fault.element) return {"directed-rounding", "it truncates where it should round to nearest"};
  Counterexample part = partAround(testCase, after, fault);
  if (testCase.op->work(part.testCase.call.sizes) > mostWorkOfOne) return {};
  part.trial.measurement = judge(part.testCase, part.trial.outcome.after, profile);
  if (!part.trial.failed()) return {};
  const Probes probes(profile, part);
  if (const Finding cause = commonFactor(probes.smallest())) return *cause;
  for (const auto explain : {lostTail, explainByRival, explainByNarrowing}) {
    Finding cause = probes.within(allowanceOfEach, [&] { return explain(probes); });
    if (cause && explain == explainByNarrowing)
      cause->weakestProfile = weakestProfile(probes, true);
    if (cause) return *cause;
  }
  // A narrow format moves most results, where any other fault that it would excuse moves a few.
  std::size_t moved = 0;
  const Probe& probe = probes.smallest();
  for (std::size_t at = 0; at < probe.expected().size(); ++at)
    moved +=
        8 * std::abs(probe.got()[at] - probe.expected()[at].value) > probe.expected()[at].limit();
  Cause cause = explainIntermediates(probes).value_or(Cause());
  if (probe.expected().size() >= 8)
    cause.weakestProfile = weakestProfile(probes, 2 * moved > probe.expected().size());
  return cause;
}

}  // namespace ulpine
