#include "conformance/judge/check/repetition.h"

#include <algorithm>

#include "conformance/cases/rows.h"
#include "conformance/cases/shapes.h"
#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"

namespace ulpine {
namespace {

constexpr auto wholeKernel = "the kernel";

bool declines(Harness& harness, const Call& call) {
  try {
    return harness.device().supports(call).declined;
  } catch (const KernelFault&) {
    harness.restart();
    return false;  // Running it then shows the crash.
  }
}

/// The fewest last rows that the kernel takes, if they are not all of them.
std::optional<Case> fewestLastRows(const Case& testCase, Harness& harness) {
  constexpr std::uint64_t mostTried = 1024;
  const Rows rows = *testCase.op->rows();
  for (std::uint64_t count = 1; count < testCase.call.sizes[rows.size] && count <= mostTried;
       ++count) {
    const Call call = lastRowsOf(testCase.call, rows, count);
    if (ShapeSpace(*testCase.op, {}).admits(call.sizes) && !declines(harness, call))
      return lastRowsOf(testCase, rows, count);
  }
  return std::nullopt;
}

bool endsWith(const Tensor& whole, const Tensor& row) {
  return sameBytes(whole.bytes().last(row.bytes().size()), row.bytes());
}

}  // namespace

void repeat(Harness& harness, Counterexample& met, const Profile& profile, Result& result) {
  const auto run = [&](const Case& testCase) {
    Trial trial{harness.run(testCase, met.layout)};
    trial.measurement.fault = trial.outcome.fault;
    return trial;
  };
  const auto passed = [&](const Case& testCase, const Trial& trial) {
    if (trial.outcome.kind == Outcome::Kind::unsupported) result.skip(trial.outcome.reason);
    if (trial.failed()) met = {testCase, met.layout, trial};
    return trial.passed();
  };
  const auto record = [&](std::optional<bool>& seen, bool holds, bool claimed, const char* broken) {
    seen = seen.value_or(true) && holds;
    if (claimed && !holds) met.trial.measurement.fault = {Gate::claim, wholeKernel, broken};
  };

  const std::vector<Tensor>& first = met.trial.outcome.after;
  Trial again = run(met.testCase);
  bool same = again.passed() && std::ranges::equal(first, again.outcome.after, endsWith);
  if (again.passed() && !same) {  // Other bits have to be right too, and some are not judged.
    const Expectation expectation = met.testCase.expect(profile);
    again.measurement =
        judge(met.testCase, expectation, again.outcome.after, profile, result.claim);
    same = sameBits(met.testCase, expectation, first, again.outcome.after);
  }
  if (!passed(met.testCase, again)) return;
  record(result.repeatable, same, result.claim.repeatable,
         "claims to be repeatable, but gave other bits the second time");

  if (!met.testCase.op->rows()) return;
  const std::optional<Case> rows = fewestLastRows(met.testCase, harness);
  if (!rows) return;
  const Trial alone = run(*rows);
  if (!passed(*rows, alone)) return;
  record(result.batchInvariant, std::ranges::equal(first, alone.outcome.after, endsWith),
         result.claim.batchInvariant,
         "claims batch invariance, but the last row has other bits when run alone");
}

bool testsClaims(const Case& testCase, const Result& result) {
  const bool claimed = result.claim.repeatable || result.claim.batchInvariant;
  return claimed && (testCase.inputs == Inputs::independent || !untestedClaim(result).empty());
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
