#include <fmt/core.h>
#include <algorithm>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// Calls that might leave behind what the fault feeds on, the simplest first.
std::vector<std::pair<ReplayStep, const char*>> earlierCalls(const Experiments& experiments) {
  const Probe& probe = experiments.smallest();
  std::vector<std::pair<ReplayStep, const char*>> calls;
  for (std::size_t i = 0; i < experiments.op.scalars.size(); ++i) {
    for (const double value : {experiments.op.scalars[i].high, experiments.op.scalars[i].low}) {
      Case other = probe.testCase;
      other.call.scalars[i] = float(value);
      calls.push_back({{other, probe.layout}, "with another scalar"});
    }
  }
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Case other = experiments.remake({probe.testCase.call.sizes, 0, seed});
    other.call.scalars = probe.testCase.call.scalars;
    calls.push_back({{other, probe.layout}, "with other contents at the same addresses"});
  }
  const auto add = [&](const PlannedCase& planned) {
    calls.push_back({{experiments.remake(planned.recipe), probe.layout}, "of another shape"});
  };
  if (experiments.history.previous) add(*experiments.history.previous);
  if (!experiments.history.passed.empty()) add(experiments.history.passed.front());
  return calls;
}

/// Runs the smallest case over and over in a new worker; one entry says whether a round failed.
std::vector<bool> repeat(Experiments& experiments) {
  const Probe& probe = experiments.smallest();
  const double affordable = 0x1p22 / experiments.op.work(probe.testCase.call.sizes);
  std::vector<bool> failed;
  experiments.harness.restart();
  while (failed.size() < std::size_t(std::clamp(affordable, 8.0, double(raceRounds)))) {
    const Trial trial = tryCase(experiments.harness, probe.testCase, probe.layout,
                                experiments.profile, probe.expectation);
    if (trial.ran()) failed.push_back(trial.failed());
    if (trial.outcome.after.empty()) break;
  }
  return failed;
}

}  // namespace

Finding explainHistory(Experiments& experiments, Replay& replay) {
  const Probe& probe = experiments.smallest();
  const std::vector<bool> failed = repeat(experiments);
  if (failed.empty()) return Cause();  // The device is lost, so nothing can be tested.
  const auto firstFailure = std::ranges::find(failed, true);
  if (failed.front() && failed.size() > 1 && std::ranges::count(failed, true) == 1) {
    return Cause{
        "race",
        "it is wrong as a process's first call, and right from then on: a race as it starts up"};
  }
  if (std::find(firstFailure, failed.end(), false) != failed.end()) {
    replay.rounds = raceRounds;
    return Cause{
        "race",
        fmt::format(
            "the same call failed {} of {} times: a race, or memory that is never initialised",
            std::ranges::count(failed, true), failed.size())};
  }
  if (firstFailure == failed.begin()) return std::nullopt;
  if (firstFailure != failed.end()) {
    replay.rounds = failed.size();
    return Cause{"stale-state", fmt::format("the same call is right at first and wrong from call "
                                            "{} on: state is kept between calls",
                                            firstFailure - failed.begin() + 1)};
  }
  for (const auto& [earlier, difference] : earlierCalls(experiments)) {
    experiments.harness.restart();
    experiments.harness.run(earlier.testCase, earlier.layout);
    if (!experiments.run(probe.testCase, probe.layout).failed()) continue;
    replay.steps.insert(replay.steps.begin(), earlier);
    return Cause{
        "stale-state",
        fmt::format(
            "it is right as a first call, and wrong after a call {}: state is kept between calls",
            difference)};
  }
  replay.rounds = 50 * raceRounds;
  return Cause{
      "stale-state",
      "it failed among other calls and passes alone: state kept between calls, or a rare race"};
}

}  // namespace ulpine
