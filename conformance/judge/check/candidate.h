// One device's progress through an op's cases.
#pragma once

#include <set>

#include "conformance/judge/check/dut.h"
#include "conformance/judge/diagnosis/experiments.h"

namespace ulpine {

class Candidate {
 public:
  Candidate(DeviceUnderTest& dut, const Op& op, Type type, const CheckOptions& options);

  /// Whether it is to meet any more cases.
  bool active() const;
  const Profile& profile() const { return profile_; }
  const Restriction& restriction() const { return restriction_; }
  const std::vector<std::string>& conditions() const { return support_.restrictions; }
  bool sharesCasesWith(const Candidate& other) const {
    return profile_ == other.profile_ && !restriction_ && !other.restriction_;
  }

  /// `testCase` was made from `planned`, and `id` names it in the records.
  void run(const std::string& id, const PlannedCase& planned, const Case& testCase,
           const Expectation& expectation);
  /// Looks for a failure that the plan has missed.
  void search(const Op& op, Type type);
  /// Explains the failure, if there is one.
  Result finish() &&;

 private:
  void note(const Case& testCase, const Trial& trial);
  void keep(Counterexample failure, const Recipe& recipe);

  DeviceUnderTest& dut_;
  const CheckOptions& options_;
  Support support_;
  Profile profile_;
  Result result_;
  Restriction restriction_;
  std::optional<PlannedCase> previous_;
  History history_;
  std::optional<Counterexample> found_;
  Recipe foundFrom_;
  /// The families outside the domain that have their note.
  std::set<std::string> noted_;
  std::vector<std::string> outsideDomain_;
  int crashes_ = 0, gaveUp_ = 0;
  /// The least work of a case on which the device gave up.
  double leastGivenUp_ = infinity;
};

}  // namespace ulpine
