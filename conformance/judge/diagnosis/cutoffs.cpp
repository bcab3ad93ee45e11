#include <fmt/core.h>
#include <algorithm>

#include "conformance/cases/families/families.h"
#include "conformance/data/bytes.h"
#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// One side of the magnitudes, where a kernel may stop following its inputs.
struct Side {
  const char* name;
  /// The magnitudes that every kernel is expected to handle.
  double low, high;
  /// Moves a value further from them.
  double outwards;
};

constexpr Side large{"large", 0, 2.5, 1.25}, small{"small", 0x1p-6, infinity, 0.5};

bool moderate(Tensor& tensor, const Side& side) {
  return editEach(tensor, [&](double x) {
    return std::isfinite(x) ? std::copysign(std::clamp(std::abs(x), side.low, side.high), x) : x;
  });
}

/// Whether, further out along `operand`, the wrong result stays as it is or runs away, while the
/// true one does neither.
const char* behaviourFurtherOut(Experiments& experiments, std::size_t operand, const Side& side) {
  const Probe& near = experiments.smallest();
  Probe far{.testCase = near.testCase, .output = near.output};
  editEach(far.testCase.operands[operand], [&](double x) {
    const bool moderately = x != 0 && side.low <= std::abs(x) && std::abs(x) <= side.high;
    return moderately ? x : x == 0 ? side.low * 0x1p-30 : x * side.outwards;
  });
  far.expectation = experiments.expect(far.testCase);
  far.trial = {experiments.harness.run(far.testCase, near.layout)};
  for (std::size_t at = 0; at < near.expected().size() && !far.trial.outcome.after.empty(); ++at) {
    const double before = near.expected()[at].value, after = far.expected()[at].value;
    const double gotBefore = near.got()[at], gotAfter = far.got()[at];
    if (!near.isWrongAt(at) || std::isnan(gotBefore)) continue;
    const bool gross = !(std::abs(gotBefore - before) < 0x1p-8 * std::abs(before));
    if (gross && gotAfter == gotBefore && after != before)
      return "the result stops following it: a clamp, a cut-off or an underflow";
    if (std::abs(after) <= std::abs(before) && std::abs(gotAfter) > std::abs(gotBefore) &&
        std::abs(gotAfter - after) > 1.1 * std::abs(gotBefore - before)) {
      return "the result grows where the true one does not: a clamp on one factor only";
    }
  }
  return nullptr;
}

bool breaksWhereExpOverflows(Experiments& experiments) {
  const auto passesAt = [&](double magnitude) {
    Case testCase = experiments.smallest().testCase;
    editEach(testCase.operands.front(),
             [=](double x) { return std::abs(x) > 40 ? std::copysign(magnitude, x) : x; });
    return experiments.passes(testCase, experiments.smallest().layout);
  };
  return experiments.op.sizes.size() == 1 &&
         ((passesAt(44.25) && !passesAt(44.5)) || (passesAt(88.5) && !passesAt(89)));
}

/// Whether every wrong element of every operand that is updated is just as it was before the call.
bool leavesAsItWas(const Experiments& experiments, const Probe& probe) {
  bool any = false;
  auto expected = probe.expectation.begin();
  for (std::size_t i = 0; i < experiments.op.operands.size(); ++i) {
    if (!experiments.op.operands[i].isWritten()) continue;
    const auto& elements = (expected++)->elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const double got = probe.trial.outcome.after[i][at];
      if (std::abs(got - elements[at].value) <=
              elements[at].bound + formatOf(experiments.type).ulp(got) ||
          !elements[at].judged())
        continue;
      if (!experiments.op.operands[i].isRead() || got != probe.testCase.operands[i][at])
        return false;
      any = true;
    }
  }
  return any;
}

}  // namespace

Finding explainCutoffs(Experiments& experiments) {
  if (breaksWhereExpOverflows(experiments)) {
    return Cause{"overflow", "it goes wrong just where eˣ or its square leaves the range of f32"};
  }
  for (std::size_t i = 0; i < experiments.op.operands.size(); ++i) {
    const Operand& operand = experiments.op.operands[i];
    if (operand.isWritten() || !isFloating(operand.typeUnder(experiments.type))) continue;
    for (const Side& side : {large, small}) {
      const char* behaviour = behaviourFurtherOut(experiments, i, side);
      if (!behaviour ||
          !experiments.curedBy([&](Case& c) { return moderate(c.operands[i], side); }))
        continue;
      const bool skipsTerms = side.low > 0 && hasFamily(experiments.op, "one term a row");
      return Cause{skipsTerms ? "dropped-terms" : "formula-variant",
                   fmt::format("it is wrong only where {} is {}, and there {}", operand.name,
                               side.name, behaviour)};
    }
  }
  const std::optional<std::size_t> eps = epsScalarOf(experiments.op);
  if (eps && hasFamily(experiments.op, "rows near eps") &&
      experiments.curedBy([&](Case& c) { return c.call.scalars[*eps] = 0x1p-90F, true; })) {
    return Cause{"formula-variant",
                 "it passes once eps is negligible: eps enters the formula in some other way"};
  }
  return std::nullopt;
}

Finding explainUpdates(Experiments& experiments) {
  const auto keepsState = [](const Probe& probe) {
    return sameBytes(probe.got().bytes(), probe.testCase["state"].bytes());
  };
  if (hasOperand(experiments.op, "state") && std::ranges::all_of(experiments.failing, keepsState)) {
    return Cause{"unwritten-output", "the generator's state is not advanced"};
  }
  if (experiments.failsOnOrdinaryInputs() &&
      std::ranges::all_of(experiments.failing,
                          [&](const Probe& probe) { return leavesAsItWas(experiments, probe); })) {
    return Cause{"unwritten-output", "some elements are never updated"};
  }
  const Operand& last = experiments.op.operands.back();
  const auto zeroed = [](Case& c) { return editEach(c.operands.back(), [](double) { return 0; }); };
  if (last.isRead() && !experiments.op.operands.front().isWritten() &&
      experiments.curedBy(zeroed)) {
    return Cause{
        "overwrites",
        fmt::format("it passes when {} starts at 0: in places it is overwritten, not added to",
                    last.name)};
  }
  return std::nullopt;
}

}  // namespace ulpine
