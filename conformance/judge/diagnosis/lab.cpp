#include "conformance/judge/diagnosis/lab.h"

#include <algorithm>
#include <map>
#include <utility>

#include "conformance/oracle/accuracy.h"

namespace ulpine {
namespace {

/// Where a rival's formula breaks down and so does the kernel, the two agree.
void excuseBreakdowns(Expectation& rival, const Probe& probe) {
  auto expected = rival.begin();
  for (std::size_t i = 0; i < probe.subject.operands.size(); ++i) {
    if (!probe.subject.op->operands[i].isWritten()) continue;
    std::vector<Estimate>& elements = (expected++)->elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      if (std::isfinite(elements[at].value) || elements[at].bound == 0) continue;
      elements[at] =
          std::isfinite(probe.trial.outcome.after[i][at]) ? Estimate{std::nan(""), 0} : Estimate{};
    }
  }
}

bool agrees(const Probe& probe, const Rival& rival) {
  std::optional<Expectation> expectation = rival(probe.subject);
  if (!expectation) return false;
  excuseBreakdowns(*expectation, probe);
  Case bounded = probe.subject;
  bounded.inputs = Inputs::any;
  return !judgeByRival(bounded, *expectation, probe.trial.outcome.after).fault;
}

}  // namespace

const Tensor& Probe::got() const {
  const auto& operands = subject.op->operands;
  return trial.outcome.after.at(std::ranges::find_if(operands, &Operand::isWritten) -
                                operands.begin());
}

bool Probe::isWrongAt(std::size_t at) const {
  const Estimate& estimate = expected()[at];
  const double allowed = estimate.bound + formatOf(subject.call.type).ulp(estimate.value);
  return estimate.judged() && !(std::abs(got()[at] - estimate.value) <= allowed);
}

Lab::Lab(Rig& rig, const Profile& profile, const History& history, const Counterexample& smallest)
    : rig(rig),
      profile(profile),
      history(history),
      op(*smallest.subject.op),
      type(smallest.subject.call.type),
      failing{
          {smallest.subject, smallest.layout, smallest.subject.expect(profile), smallest.trial}} {}

void Lab::addProbe(Case subject, const Layout& layout) {
  probeWork_ += op.work(subject.call.sizes);
  if (probeWork_ > 0x1p20) return;
  Probe probe{std::move(subject), layout};
  probe.expectation = probe.subject.expect(profile);
  probe.trial = tryCase(rig, probe.subject, layout, profile, probe.expectation);
  if (probe.trial.outcome.kind == Outcome::Kind::hung) probeWork_ = infinity;
  if (probe.trial.outcome.kind != Outcome::Kind::returned) return;
  (probe.trial.failed() ? failing : passing).push_back(std::move(probe));
}

void Lab::gatherProbes() {
  // A fault may live in a path that only some shapes take, so cases that pass are taken from a
  // shape that also fails.
  const Sizes sizes = smallest().subject.call.sizes;
  const Layout layout = smallest().layout;
  for (std::size_t family = 0; family < op.families.size() && probeWork_ < 0x1p19; ++family) {
    if (op.families[family].inputs != Inputs::special)
      addProbe(remake({sizes, family, family, family}), layout);
  }
  // A few hundred elements tell hypotheses apart, and cost nothing.
  constexpr double idealWork = 512;
  constexpr int mostPlanned = 20;
  std::multimap<double, const PlannedCase*> planned;
  for (const PlannedCase& failed : history.failed) {
    const double ratio = op.work(failed.recipe.sizes) / idealWork;
    planned.emplace(std::max(ratio, 1 / ratio), &failed);
  }
  std::map<std::size_t, int> ofFamily;
  int taken = 0;
  for (const auto& [distance, failed] : planned) {
    if (++ofFamily[failed->recipe.family] <= 2 && ++taken <= mostPlanned &&
        op.work(failed->recipe.sizes) <= 0x1p19) {
      addProbe(remake(failed->recipe), failed->layout);
    }
  }
}

bool Lab::judgesShader() const {
  return accuracyOf(Profile().with(rig.device().info().profile).base).shading;
}

bool Lab::judgesWorkgroups() const {
  return judgesShader() || rig.device().info().profile.starts_with("opencl");
}

Case Lab::remake(const Recipe& recipe) const {
  return makeCase(op, type, Domain(type, profile), recipe);
}

Trial Lab::run(const Case& subject, const Layout& layout) {
  return tryCase(rig, subject, layout, profile);
}

bool Lab::passes(const Case& subject, const Layout& layout) {
  const Trial trial = run(subject, layout);
  return trial.passed() && trial.measurement.evidence > 0;
}

bool Lab::failsOnOrdinaryInputs() const {
  return std::ranges::any_of(history.failed, [&](const PlannedCase& planned) {
    if (op.families[planned.recipe.family].inputs != Inputs::independent) return false;
    const auto usual = [](float value, const Scalar& scalar) {
      return value == float(scalar.usual);
    };
    return op.scalars.empty() ||
           std::ranges::equal(remake(planned.recipe).call.scalars, op.scalars, usual);
  });
}

bool Lab::curedBy(const Change& change) {
  return std::ranges::all_of(failing, [&](const Probe& probe) {
    Case changed = probe.subject;
    changed.inputs = Inputs::any;
    return change(changed) && passes(changed, probe.layout);
  });
}

bool Lab::explainedBy(const Rival& rival) const {
  // Any formula near the true one would explain a fault that only the finer gates see.
  const auto outOfBound = [](const Probe& probe) {
    return !(probe.trial.measurement.ofBound <= 1);
  };
  const auto fits = [&](const Probe& probe) { return agrees(probe, rival); };
  return std::ranges::any_of(failing, outOfBound) && std::ranges::all_of(failing, fits) &&
         std::ranges::all_of(passing, fits);
}

bool Lab::explainedByChange(const Change& change) const {
  return explainedBy([&](Case subject) -> std::optional<Expectation> {
    subject.inputs = Inputs::any;
    if (!change(subject)) return std::nullopt;
    return subject.expect(profile);
  });
}

bool Lab::wouldPassUnder(const Profile& other) const {
  return std::ranges::all_of(failing, [&](const Probe& probe) {
    const Outcome& outcome = probe.trial.outcome;
    return !judge(probe.subject, probe.subject.expect(other), outcome.after, other, outcome.claim)
                .fault;
  });
}

bool editEach(Tensor& tensor, const std::function<double(double)>& edit) {
  std::vector<double> values = tensor.values();
  for (double& value : values) value = edit(value);
  const Tensor before = std::exchange(tensor, Tensor(tensor.type(), tensor.shape(), values));
  return !std::ranges::equal(before.bytes(), tensor.bytes());
}

std::vector<std::size_t> floatingInputs(const Op& op) {
  std::vector<std::size_t> inputs;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (op.operands[i].isRead() && !op.operands[i].fixedType) inputs.push_back(i);
  }
  return inputs;
}

bool hasOperand(const Op& op, std::string_view name) {
  return std::ranges::count(op.operands, name, &Operand::name) != 0;
}
bool hasFamily(const Op& op, std::string_view name) {
  return std::ranges::count(op.families, name, &Family::name) != 0;
}

}  // namespace ulpine
