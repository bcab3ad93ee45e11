#include "conformance/judge/check/repetition.h"

#include <algorithm>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

constexpr auto wholeKernel = "the kernel";

bool declines(Rig& rig, const Call& call) {
  try {
    return rig.device().supports(call).declined;
  } catch (const KernelFault&) {
    rig.restart();
    return false;  // Running it then shows the crash.
  }
}

/// The fewest last rows that the kernel takes, if they are not all of them.
std::optional<Case> lastRowsOf(const Case& subject, Rig& rig) {
  constexpr std::uint64_t mostTried = 1024;
  const std::uint64_t rows = subject.call.sizes.front();
  for (std::uint64_t count = 1; count < rows && count <= mostTried; ++count) {
    Call call = subject.call;
    call.sizes.front() = count;
    if (const auto past = earlierRowsOf(*subject.op)) call.sizes[*past] += rows - count;
    if (declines(rig, call)) continue;
    Case alone(call);
    alone.family = subject.family;
    alone.inputs = subject.inputs;
    for (std::size_t i = 0; i < alone.operands.size(); ++i) {
      const auto part = alone.operands[i].editBytes();
      std::ranges::copy(subject.operands[i].bytes().last(part.size()), part.begin());
    }
    return alone;
  }
  return std::nullopt;
}

bool endsWith(const Tensor& whole, const Tensor& row) {
  return std::ranges::equal(whole.bytes().last(row.bytes().size()), row.bytes());
}

}  // namespace

void repeat(Rig& rig, Counterexample& met, const Profile& profile, Result& result) {
  const auto run = [&](const Case& subject) {
    Trial trial{rig.run(subject, met.layout)};
    trial.measurement.fault = trial.outcome.fault;
    return trial;
  };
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
  Trial again = run(met.subject);
  bool same = again.passed() && std::ranges::equal(first, again.outcome.after, endsWith);
  if (again.passed() && !same) {  // Other bits have to be right too, and some are not judged.
    const Expectation expectation = met.subject.expect(profile);
    again.measurement = judge(met.subject, expectation, again.outcome.after, profile, result.claim);
    same = sameBits(met.subject, expectation, first, again.outcome.after);
  }
  if (!passed(met.subject, again)) return;
  record(result.repeatable, same, result.claim.repeatable,
         "claims to be repeatable, but gave other bits the second time");

  if (!hasSeparableRows(*met.subject.op)) return;
  const std::optional<Case> rows = lastRowsOf(met.subject, rig);
  if (!rows) return;
  const Trial alone = run(*rows);
  if (!passed(*rows, alone)) return;
  record(result.batchInvariant, std::ranges::equal(first, alone.outcome.after, endsWith),
         result.claim.batchInvariant,
         "claims batch invariance, but the last row has other bits when run alone");
}

bool testsClaims(const Case& subject, const Result& result) {
  const bool claimed = result.claim.repeatable || result.claim.batchInvariant;
  return claimed && (subject.inputs == Inputs::independent || !untestedClaim(result).empty());
}

std::string untestedClaim(const Result& result) {
  if (result.claim.repeatable && !result.repeatable)
    return "its claim to be repeatable was not tested";
  if (!result.claim.batchInvariant || result.batchInvariant) return "";
  return "its claim of batch invariance cannot be tested, since it took no case with fewer rows";
}

bool needsRepetition(const Fault& fault) {
  return fault.gate == Gate::claim && fault.where == wholeKernel;
}

}  // namespace ulpine
