#include "conformance/judge/check/given.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/data/heap.h"
#include "conformance/judge/diagnosis/diagnose.h"

namespace ulpine {

GivenCase::GivenCase(const Op& op, Call call, std::vector<Tensor> operands, const Profile& profile,
                     Inputs inputs)
    : testCase_(op, std::move(call), std::move(operands)), profile_(profile) {
  keepSomeFreedMemory();  // Or each tile of the oracle would fault its pages in again.
  testCase_.inputs = inputs;
  if (profile.eager && profile.in(testCase_.call.type).intermediate() == 0) profile_.eager = false;
}

void GivenCase::refuse(const std::string& why) const {
  throw InputError(fmt::format("these inputs are outside the domain of {} in {}: {}",
                               testCase_.op->name, nameOf(testCase_.call.type), why));
}

Expectation GivenCase::expectation() const {
  Expectation expectation = testCase_.expectWithDrift(profile_);
  const std::string outside =
      judgeByRival(testCase_, expectation, testCase_.operands).outsideDomain;
  if (!outside.empty()) refuse(outside);
  return expectation;
}

Measurement GivenCase::measure(std::span<const Tensor> after) const {
  Measurement found = ulpine::judge(testCase_, after, profile_);
  if (!found.outsideDomain.empty()) refuse(found.outsideDomain);
  return found;
}

Measurement GivenCase::judge(std::span<const Tensor> after) const {
  Measurement found = measure(after);
  if (found.fault || (!found.blindOperand && found.evidence > 0)) return found;
  const std::string& name =
      testCase_.op->operands[found.blindOperand.value_or(testCase_.operands.size() - 1)].name;
  const bool narrow = profile_.accumulator != Precision::f32;
  throw InputError(fmt::format(
      "on these inputs the comparison is blind, since zeros would pass in most of {}: {}", name,
      narrow
          ? fmt::format("under {} a sum this long may be anything. Sparse inputs would be evidence",
                        profile_.name())
      : found.unbounded != 0
          ? "a step on the way may overflow, or divide by what may be zero"
          : fmt::format("its results cancel to less than honest rounding under {} may move them",
                        profile_.name())));
}

std::string GivenCase::causeOf(const Fault& fault, std::span<const Tensor> after) const {
  const auto [kind, text, weakest] = diagnoseGiven(testCase_, after, profile_, fault);
  if (weakest.empty()) return text;
  return fmt::format("{}{}the errors are those of the profile \"{}\"", text,
                     text.empty() ? "" : "; ", weakest);
}

}  // namespace ulpine
