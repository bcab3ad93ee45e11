#include "conformance/check/failure.h"

#include <fmt/core.h>

#include "conformance/diagnosis/diagnose.h"
#include "conformance/errors.h"

namespace ulpine {

Failure explainFailure(Subject& subject, Counterexample found, const Recipe& recipe,
                       const History& history, const Profile& profile,
                       const Restriction& restriction, const CheckOptions& options) {
  const Counterexample smallest =
      shrink(subject.rig, std::move(found), recipe, profile, restriction);
  Replay replay{{{smallest.subject, smallest.layout}}, 1, subject.label, profile.name()};
  Lab lab(subject.rig, profile, history, smallest);
  const Cause cause = diagnose(lab, replay);
  subject.rig.restart();  // So that the next op inherits no damage.
  return {*smallest.trial.measurement.fault,
          describeCase(smallest.subject),
          cause.text,
          saveFailure(replay, options),
          cause.kind,
          cause.weakestProfile};
}

std::string saveFailure(const Replay& replay, const CheckOptions& options) {
  if (options.failures.empty()) return "";
  try {
    return saveReplay(options.failures, replay).string();
  } catch (const InputError& error) {
    fmt::print(stderr, "ulpine: no replay file: {}\n", error.what());
    return "";
  }
}

Result runReplay(const Replay& replay, Subject& subject, const CheckOptions& options) {
  const Case& last = replay.steps.back().subject;
  const Support support = subject.rig.device().supports({last.call.op, last.call.type});
  const Profile profile = subject.profileFor(support, options);
  Result result = subject.newResult(*last.op, last.call.type, support, options);
  for (std::size_t round = 0; round < replay.rounds; ++round) {
    for (const auto& [step, layout] : replay.steps) {
      const Trial trial =
          tryCase(subject.rig, step, layout, profile, expectationOf(step, profile, options.oracle));
      if (!trial.ran()) {
        result.skip(trial.outcome.reason);
        return result;
      }
      result.add(trial.measurement);
      if (trial.failed()) {
        result.failure = Failure{*trial.measurement.fault, describeCase(step)};
        return result;
      }
    }
  }
  return result;
}

}  // namespace ulpine
