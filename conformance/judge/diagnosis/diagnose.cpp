#include "conformance/judge/diagnosis/diagnose.h"

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// The oracle's work on each kind of hypothesis. A deep op takes many runs for each try. One shape
/// cannot shrink, so it uses all that it gets.
double allowanceFor(const Op& op) {
  return op.isDeep() ? 0x1p22 : op.hasOneShape() ? 0x1p27 : 0x1p29;
}

auto attempt(Experiments& experiments, auto explain) {
  return experiments.within(allowanceFor(experiments.op), [&] { return explain(experiments); });
}

/// From the hypotheses that predict every output to those that only describe the errors.
Finding explainNumbers(Experiments& experiments) {
  for (const auto explain :
       {explainSurroundings, explainNarrowFactors, explainBlocks, explainFormula,
        explainUnusedElements, explainNarrowInputs, explainLostTerms, explainHardInputs,
        explainPrecision, explainSizeLimit, explainCutoffs, explainUpdates, explainApproximation}) {
    if (Finding cause = attempt(experiments, explain)) return cause;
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
  if (experiments.op.isDeep()) return attempt(experiments, explainByRival).value_or(Cause());

  experiments.gatherProbes();
  Cause cause = explainNumbers(experiments).value_or(Cause());
  const bool aboutPrecision = cause.kind.empty() || cause.kind.starts_with("narrow-") ||
                              cause.kind == "directed-rounding" ||
                              cause.kind == "poor-approximation";
  if (aboutPrecision && cause.weakestProfile.empty()) {
    cause.weakestProfile = attempt(experiments, [](const Experiments& made) {
      return weakestProfile(made, made.failsOnOrdinaryInputs());
    });
  }
  return cause;
}

}  // namespace ulpine
