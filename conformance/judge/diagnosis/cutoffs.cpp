#include <fmt/core.h>
#include <algorithm>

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
const char* behaviourFurtherOut(Lab& lab, std::size_t operand, const Side& side) {
  const Probe& near = lab.smallest();
  Probe far{near.subject};
  editEach(far.subject.operands[operand], [&](double x) {
    const bool moderately = x != 0 && side.low <= std::abs(x) && std::abs(x) <= side.high;
    return moderately ? x : x == 0 ? side.low * 0x1p-30 : x * side.outwards;
  });
  far.expectation = far.subject.expect(lab.profile);
  far.trial = {lab.rig.run(far.subject, near.layout)};
  for (std::size_t at = 0; at < near.expected().size() && !far.trial.outcome.after.empty(); ++at) {
    const double before = near.expected()[at].value, after = far.expected()[at].value;
    const double gotBefore = near.got()[at], gotAfter = far.got()[at];
    if (!near.isWrongAt(at) || std::isnan(gotBefore)) continue;
    const bool gross = !(std::abs(gotBefore - before) < 0x1p-8 * std::abs(before));
    if (gross && gotAfter == gotBefore && after != before)
      return "the result stops following it: a clamp, a cut-off or an underflow";
    if (std::abs(after) <= std::abs(before) && std::abs(gotAfter) > 1.1 * std::abs(gotBefore)) {
      return "the result grows as the true one vanishes: a clamp on one factor only";
    }
  }
  return nullptr;
}

bool breaksWhereExpOverflows(Lab& lab) {
  const auto passesAt = [&](double magnitude) {
    Case subject = lab.smallest().subject;
    editEach(subject.operands.front(),
             [=](double x) { return std::abs(x) > 40 ? std::copysign(magnitude, x) : x; });
    return lab.passes(subject, lab.smallest().layout);
  };
  return lab.op.sizes.size() == 1 &&
         ((passesAt(44.25) && !passesAt(44.5)) || (passesAt(88.5) && !passesAt(89)));
}

/// Whether every wrong element of every operand that is updated is just as it was before the call.
bool leavesAsItWas(const Lab& lab, const Probe& probe) {
  bool any = false;
  auto expected = probe.expectation.begin();
  for (std::size_t i = 0; i < lab.op.operands.size(); ++i) {
    if (!lab.op.operands[i].isWritten()) continue;
    const auto& elements = (expected++)->elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const double got = probe.trial.outcome.after[i][at];
      if (std::abs(got - elements[at].value) <= elements[at].bound + formatOf(lab.type).ulp(got) ||
          !elements[at].judged())
        continue;
      if (!lab.op.operands[i].isRead() || got != probe.subject.operands[i][at]) return false;
      any = true;
    }
  }
  return any;
}

}  // namespace

Finding explainCutoffs(Lab& lab) {
  if (breaksWhereExpOverflows(lab)) {
    return Cause{"overflow", "it goes wrong just where eˣ or its square leaves the range of f32"};
  }
  for (std::size_t i = 0; i < lab.op.operands.size(); ++i) {
    const Operand& operand = lab.op.operands[i];
    if (operand.isWritten() || !isFloating(operand.fixedType.value_or(lab.type))) continue;
    for (const Side& side : {large, small}) {
      const char* behaviour = behaviourFurtherOut(lab, i, side);
      if (!behaviour || !lab.curedBy([&](Case& c) { return moderate(c.operands[i], side); }))
        continue;
      const bool skipsTerms = side.low > 0 && hasFamily(lab.op, "one term a row");
      return Cause{skipsTerms ? "dropped-terms" : "formula-variant",
                   fmt::format("it is wrong only where {} is {}, and there {}", operand.name,
                               side.name, behaviour)};
    }
  }
  if (hasFamily(lab.op, "rows near eps") &&
      lab.curedBy([](Case& c) { return c.call.scalars.front() = 0x1p-90F, true; })) {
    return Cause{"formula-variant",
                 "it passes once eps is negligible: eps enters the formula in some other way"};
  }
  return std::nullopt;
}

Finding explainUpdates(Lab& lab) {
  const auto keepsState = [](const Probe& probe) {
    return std::ranges::equal(probe.got().bytes(), probe.subject["state"].bytes());
  };
  if (hasOperand(lab.op, "state") && std::ranges::all_of(lab.failing, keepsState)) {
    return Cause{"unwritten-output", "the generator's state is not advanced"};
  }
  if (lab.failsOnOrdinaryInputs() && std::ranges::all_of(lab.failing, [&](const Probe& probe) {
        return leavesAsItWas(lab, probe);
      })) {
    return Cause{"unwritten-output", "some elements are never updated"};
  }
  const Operand& last = lab.op.operands.back();
  const auto zeroed = [](Case& c) { return editEach(c.operands.back(), [](double) { return 0; }); };
  if (last.isRead() && !lab.op.operands.front().isWritten() && lab.curedBy(zeroed)) {
    return Cause{
        "overwrites",
        fmt::format("it passes when {} starts at 0: in places it is overwritten, not added to",
                    last.name)};
  }
  return std::nullopt;
}

}  // namespace ulpine
