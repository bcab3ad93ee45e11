#include "conformance/judge/diagnosis/experiments.h"

#include <algorithm>
#include <map>

#include "conformance/oracle/accuracy.h"

namespace ulpine {
Experiments::Experiments(Harness& harness, const Profile& profile, const History& history,
                         const Counterexample& smallest)
    : Probes(profile, smallest), harness(harness), history(history) {}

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
  charge(testCase);
  return tryCase(harness, testCase, layout, profile);
}

bool Experiments::passes(const Case& testCase, const Placement& layout) {
  const Trial trial = run(testCase, layout);
  return trial.passed() && trial.measurement.evidence > 0;
}

bool Experiments::failsOnOrdinaryInputs() const {
  const auto isOrdinary = [](const Probe& probe) {
    return probe.testCase.inputs == Inputs::independent;
  };
  if (op.scalars.empty() && std::ranges::any_of(failing, isOrdinary)) return true;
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

}  // namespace ulpine
