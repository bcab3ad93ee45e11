#include "conformance/judge/diagnosis/experiments.h"

#include <algorithm>
#include <map>
#include <utility>

#include "conformance/oracle/accuracy.h"

namespace ulpine {
namespace {

/// Where a rival's formula breaks down and so does the kernel, the two agree.
void excuseBreakdowns(Expectation& rival, const Probe& probe) {
  auto expected = rival.begin();
  for (std::size_t i = 0; i < probe.testCase.operands.size(); ++i) {
    if (!probe.testCase.op->operands[i].isWritten()) continue;
    std::vector<Estimate>& elements = (expected++)->elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      if (std::isfinite(elements[at].value) || elements[at].bound == 0) continue;
      elements[at] =
          std::isfinite(probe.trial.outcome.after[i][at]) ? Estimate{std::nan(""), 0} : Estimate{};
    }
  }
}

bool differs(const Expectation& rival, const Expectation& truth) {
  const auto admits = [](const Estimate& a, const Estimate& b) {
    return !a.judged() || std::abs(a.value - b.value) <= a.bound / 2 || a.value == b.value;
  };
  return !std::ranges::equal(rival, truth, [&](const Expected& a, const Expected& b) {
    return a.allowed == b.allowed && std::ranges::equal(a.elements, b.elements, admits);
  });
}

bool agrees(const Probe& probe, const Rival& rival, bool& anyDiffers) {
  std::optional<Expectation> expectation = rival(probe.testCase);
  if (!expectation) return false;
  excuseBreakdowns(*expectation, probe);
  anyDiffers = anyDiffers || differs(*expectation, probe.expectation);
  Case bounded = probe.testCase;
  bounded.inputs = Inputs::any;
  return !judgeByRival(bounded, *expectation, probe.trial.outcome.after).fault;
}

}  // namespace

std::size_t Probe::operand() const {
  std::size_t at = 0;
  for (std::size_t left = output; !testCase.op->operands[at].isWritten() || left-- > 0;) ++at;
  return at;
}

void Probe::focusOnFault() {
  const std::string& where = trial.measurement.fault->where;
  for (output = expectation.size() - 1;
       output > 0 && !where.starts_with(testCase.op->operands[operand()].name + '[');)
    --output;
  if (expectation[output].elements.empty()) output = 0;
}

const Tensor& Probe::got() const { return trial.outcome.after.at(operand()); }

bool Probe::isWrongAt(std::size_t at) const {
  const Estimate& estimate = expected()[at];
  const double allowed = estimate.bound + formatOf(testCase.call.type).ulp(estimate.value);
  return estimate.judged() && !(std::abs(got()[at] - estimate.value) <= allowed);
}

Experiments::Experiments(Harness& harness, const Profile& profile, const History& history,
                         const Counterexample& smallest)
    : harness(harness),
      profile(profile),
      history(history),
      op(*smallest.testCase.op),
      type(smallest.testCase.call.type),
      failing{
          {smallest.testCase, smallest.layout, smallest.testCase.expect(profile), smallest.trial}} {
  failing.front().focusOnFault();
}

void Experiments::addProbe(Case testCase, const Placement& layout) {
  probeWork_ += op.work(testCase.call.sizes);
  if (probeWork_ > 0x1p20) return;
  Probe probe{std::move(testCase), layout};
  probe.expectation = probe.testCase.expect(profile);
  probe.trial = tryCase(harness, probe.testCase, layout, profile, probe.expectation);
  if (probe.trial.outcome.kind == Outcome::Kind::hung) probeWork_ = infinity;
  if (probe.trial.outcome.kind != Outcome::Kind::returned) return;
  probe.output = smallest().output;
  (probe.trial.failed() ? failing : passing).push_back(std::move(probe));
}

void Experiments::gatherProbes() {
  // A fault may live in a path that only some shapes take, so cases that pass are taken from a
  // shape that also fails.
  const Sizes sizes = smallest().testCase.call.sizes;
  const Placement layout = smallest().layout;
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

bool Experiments::judgesShader() const {
  return accuracyOf(Profile().with(harness.device().info().profile).base).shading;
}

bool Experiments::judgesWorkgroups() const {
  return judgesShader() || harness.device().info().profile.starts_with("opencl");
}

Case Experiments::remake(const Recipe& recipe) const {
  return makeCase(op, type, Domain(type, profile), recipe);
}

Trial Experiments::run(const Case& testCase, const Placement& layout) {
  return tryCase(harness, testCase, layout, profile);
}

bool Experiments::passes(const Case& testCase, const Placement& layout) {
  const Trial trial = run(testCase, layout);
  return trial.passed() && trial.measurement.evidence > 0;
}

bool Experiments::failsOnOrdinaryInputs() const {
  return std::ranges::any_of(history.failed, [&](const PlannedCase& planned) {
    if (op.families[planned.recipe.family].inputs != Inputs::independent) return false;
    const auto usual = [](float value, const Scalar& scalar) {
      return value == float(scalar.usual);
    };
    return op.scalars.empty() ||
           std::ranges::equal(remake(planned.recipe).call.scalars, op.scalars, usual);
  });
}

bool Experiments::curedBy(const Change& change) {
  return std::ranges::all_of(failing, [&](const Probe& probe) {
    Case changed = probe.testCase;
    changed.inputs = Inputs::any;
    return change(changed) && passes(changed, probe.layout);
  });
}

bool Experiments::explainedBy(const Rival& rival) const {
  // Any formula near the true one would explain a fault that only the finer gates see.
  const auto outOfBound = [](const Probe& probe) {
    return !(probe.trial.measurement.ofBound <= 1);
  };
  // One that merely allows more than the truth does explains nothing.
  bool anyDiffers = false;
  const auto fits = [&](const Probe& probe) { return agrees(probe, rival, anyDiffers); };
  return std::ranges::any_of(failing, outOfBound) && std::ranges::all_of(failing, fits) &&
         anyDiffers && std::ranges::all_of(passing, fits);
}

bool Experiments::explainedByChange(const Change& change) const {
  return explainedBy([&](Case testCase) -> std::optional<Expectation> {
    testCase.inputs = Inputs::any;
    if (!change(testCase)) return std::nullopt;
    return testCase.expect(profile);
  });
}

bool Experiments::isJustOutside() const {
  return std::ranges::all_of(
      failing, [](const Probe& probe) { return probe.trial.measurement.ofBound <= 2; });
}

bool Experiments::wouldPassUnder(const Profile& other) const {
  return std::ranges::all_of(failing, [&](const Probe& probe) {
    const Outcome& outcome = probe.trial.outcome;
    return !judge(probe.testCase, probe.testCase.expect(other), outcome.after, other, outcome.claim)
                .fault;
  });
}

bool editRows(Case& testCase, Hazard hazard, const std::function<void(Row)>& edit) {
  if (!testCase.op->aims.has(hazard)) return false;
  bool changed = false;
  for (const Aim& aim : testCase.op->aims.byHazard.at(hazard)) {
    Tensor& tensor = testCase.operands[aim.operand];
    std::vector<double> values = tensor.values();
    editRowsOf(values, testCase.op->operands[aim.operand].shapeAt(testCase.call.sizes), aim, edit);
    changed =
        editEach(tensor, [next = values.begin()](double) mutable { return *next++; }) || changed;
  }
  return changed;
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
    if (op.operands[i].isRead() && op.operands[i].isFloating()) inputs.push_back(i);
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
