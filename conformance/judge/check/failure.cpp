#include "conformance/judge/check/failure.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"
#include "conformance/judge/check/repetition.h"
#include "conformance/judge/diagnosis/diagnose.h"

namespace ulpine {

Failure explainFailure(Subject& subject, Counterexample found, const Recipe& recipe,
                       const History& history, const Profile& profile,
                       const Restriction& restriction, const CheckOptions& options) {
  // Shrinking and diagnosis judge one call at a time.
  if (const Fault& fault = *found.trial.measurement.fault; needsRepetition(fault)) {
    const Replay replay{{{found.subject, found.layout}}, raceRounds, subject.label, profile.name()};
    return {fault, describeCase(found.subject), "", saveFailure(replay, options)};
  }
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
    say(fmt::format("ulpine: no replay file: {}\n", error.what()));
    return "";
  }
}

Result runReplay(const Replay& replay, Subject& subject, const CheckOptions& options) {
  const Case& last = replay.steps.back().subject;
  const Support support = subject.rig.device().supports({last.call.op, last.call.type});
  const Profile profile = subject.profileFor(support, options);
  Result result = subject.newResult(*last.op, last.call.type, support, options);
  std::vector<Expectation> expectations;
  expectations.reserve(replay.steps.size());
  for (const Step& step : replay.steps)
    expectations.push_back(expectationOf(step.subject, profile, options.oracle));
  const bool claimsBits = support.claim.repeatable || support.claim.batchInvariant;
  for (std::size_t round = 0; round < replay.rounds; ++round) {
    for (std::size_t i = 0; i < replay.steps.size(); ++i) {
      const auto& [step, layout] = replay.steps[i];
      Counterexample met{step, layout,
                         tryCase(subject.rig, step, layout, profile, expectations[i])};
      if (!met.trial.ran()) {
        result.skip(met.trial.outcome.reason);
        return result;
      }
      if (claimsBits && &step == &last && !met.trial.failed())
        repeat(subject.rig, met, profile, result);
      result.add(met.trial.measurement);
      if (met.trial.failed()) {
        result.failure = Failure{*met.trial.measurement.fault, describeCase(met.subject)};
        return result;
      }
    }
  }
  return result;
}

}  // namespace ulpine
