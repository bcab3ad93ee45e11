#include "conformance/check/repetition.h"

#include <algorithm>

namespace ulpine {
namespace {

constexpr auto wholeKernel = "the kernel";

/// Of an op whose rows are independent.
Case lastRowOf(const Case& subject) {
  Call call = subject.call;
  call.sizes.front() = 1;
  Case alone(call);
  alone.family = subject.family;
  alone.inputs = subject.inputs;
  for (std::size_t i = 0; i < alone.operands.size(); ++i) {
    const auto row = alone.operands[i].editBytes();
    std::ranges::copy(subject.operands[i].bytes().last(row.size()), row.begin());
  }
  return alone;
}

bool endsWith(const Tensor& whole, const Tensor& row) {
  return std::ranges::equal(whole.bytes().last(row.bytes().size()), row.bytes());
}

}  // namespace

void repeat(Rig& rig, Counterexample& met, const Profile& profile, const Expectation& expectation,
            Result& result) {
  const auto passed = [&](const Case& subject, const Trial& trial) {
    if (trial.outcome.kind == Outcome::Kind::unsupported) result.skip(trial.outcome.reason);
    if (trial.failed()) met = {subject, met.layout, trial};
    return trial.passed();
  };
  const auto record = [&](std::optional<bool>& seen, bool holds, bool claimed, const char* broken) {
    seen = seen.value_or(true) && holds;
    if (claimed && !holds) met.trial.measurement.fault = {Gate::claim, wholeKernel, broken};
  };
  const std::vector<Tensor>& first = met.trial.outcome.after;

  const Trial again = tryCase(rig, met.subject, met.layout, profile, expectation);
  if (!passed(met.subject, again)) return;
  record(result.repeatable, sameBits(met.subject, expectation, first, again.outcome.after),
         result.claim.repeatable, "claims to be repeatable, but gave other bits the second time");

  if (!hasIndependentRows(*met.subject.op) || met.subject.call.sizes.front() == 1) return;
  const Case row = lastRowOf(met.subject);
  Trial alone{rig.run(row, met.layout)};
  alone.measurement.fault = alone.outcome.fault;
  if (!passed(row, alone)) return;
  record(result.batchInvariant, std::ranges::equal(first, alone.outcome.after, endsWith),
         result.claim.batchInvariant,
         "claims batch invariance, but the last row has other bits when run alone");
}

bool needsRepetition(const Fault& fault) {
  return fault.gate == Gate::claim && fault.where == wholeKernel;
}

}  // namespace ulpine
