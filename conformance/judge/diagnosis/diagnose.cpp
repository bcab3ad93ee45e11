#include "conformance/judge/diagnosis/diagnose.h"

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// From the hypotheses that predict every output to those that only describe the errors.
Finding explainNumbers(Experiments& experiments) {
  for (const auto explain :
       {explainSurroundings, explainNarrowFactors, explainBlocks, explainFormula,
        explainUnusedElements, explainNarrowInputs, explainLostTerms, explainHardInputs,
        explainPrecision, explainSizeLimit, explainCutoffs, explainUpdates, explainApproximation}) {
    if (Finding cause = explain(experiments)) return cause;
  }
  return std::nullopt;
}

}  // namespace

Cause diagnose(Experiments& experiments, Replay& replay) {
  const Outcome::Kind kind = experiments.smallest().trial.outcome.kind;
  if (kind == Outcome::Kind::hung) return {};
  const Finding history = explainHistory(experiments, replay);
  if (const Finding cause = history ? std::nullopt : explainViews(experiments)) return *cause;
  if (experiments.op.writesBlocks)
    return history.value_or(Cause());  // The other hypotheses read and write single outputs.
  if (kind != Outcome::Kind::returned)
    return history ? *history : explainMisbehaviour(experiments).value_or(Cause());
  // The other hypotheses speak of the domain, where such a kernel may be right.
  if (const Case& testCase = experiments.smallest().testCase; testCase.inputs == Inputs::special) {
    return {"special-values",
            "it departs from IEEE 754 outside the domain, with " + testCase.family};
  }
  // A missing barrier reads what an earlier call left in shared memory, and so looks like history.
  if (const Finding cause = explainSubgroups(experiments)) return *cause;
  if (history && history->kind == "stale-state" && experiments.judgesWorkgroups()) {
    return {"subgroups",
            "it reads shared memory that an earlier call wrote, the only state that a shader has: "
            "a barrier is missing"};
  }
  if (history) return *history;
  // Through many layers, most changes to the inputs would only make a case blind.
  if (experiments.op.isDeep()) return explainByRival(experiments).value_or(Cause());

  experiments.gatherProbes();
  Cause cause = explainNumbers(experiments).value_or(Cause());
  const bool aboutPrecision = cause.kind.empty() || cause.kind.starts_with("narrow-") ||
                              cause.kind == "directed-rounding" ||
                              cause.kind == "poor-approximation";
  if (aboutPrecision && cause.weakestProfile.empty())
    cause.weakestProfile = weakestProfile(experiments, experiments.failsOnOrdinaryInputs());
  return cause;
}

}  // namespace ulpine
