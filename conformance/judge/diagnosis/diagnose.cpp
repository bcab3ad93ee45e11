#include "conformance/judge/diagnosis/diagnose.h"

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// From the hypotheses that predict every output to those that only describe the errors.
Finding explainNumbers(Lab& lab) {
  for (const auto explain :
       {explainSurroundings, explainUnusedElements, explainFormula, explainNarrowInputs,
        explainLostTerms, explainHardInputs, explainPrecision, explainSizeLimit, explainCutoffs,
        explainUpdates, explainApproximation}) {
    if (Finding cause = explain(lab)) return cause;
  }
  return std::nullopt;
}

}  // namespace

Cause diagnose(Lab& lab, Replay& replay) {
  const Outcome::Kind kind = lab.smallest().trial.outcome.kind;
  if (kind == Outcome::Kind::hung) return {};
  const Finding history = explainHistory(lab, replay);
  if (kind != Outcome::Kind::returned)
    return history ? *history : explainMisbehaviour(lab).value_or(Cause());
  // The other hypotheses speak of the domain, where such a kernel may be right.
  if (const Case& subject = lab.smallest().subject; subject.inputs == Inputs::special) {
    return {"special-values",
            "it departs from IEEE 754 outside the domain, with " + subject.family};
  }
  // A missing barrier reads what an earlier call left in shared memory, and so looks like history.
  if (const Finding cause = explainSubgroups(lab)) return *cause;
  if (history && history->kind == "stale-state" && lab.judgesWorkgroups()) {
    return {"subgroups",
            "it reads shared memory that an earlier call wrote, the only state that a shader has: "
            "a barrier is missing"};
  }
  if (history) return *history;

  lab.gatherProbes();
  Cause cause = explainNumbers(lab).value_or(Cause());
  const bool aboutPrecision = cause.kind.empty() || cause.kind.starts_with("narrow-") ||
                              cause.kind == "directed-rounding" ||
                              cause.kind == "poor-approximation";
  if (aboutPrecision) cause.weakestProfile = weakestProfile(lab);
  return cause;
}

}  // namespace ulpine
