// One device's progress through an op's cases.
#pragma once

#include <set>

#include "conformance/judge/check/dut.h"
#include "conformance/judge/diagnosis/diagnose.h"
#include "conformance/judge/reach.h"

namespace ulpine {

class Candidate {
 public:
  Candidate(DeviceUnderTest& dut, const Op& op, Type type, const CheckOptions& options);

  /// Whether it is to meet any more cases.
  bool active() const;
  bool hasFailed() const { return found_.has_value(); }
  /// Whether the kernel is for another kind of device.
  bool isExcluded() const { return support_.supported && support_.declined; }
  /// So far. It has no `failure` yet.
  const Result& result() const { return result_; }
  const std::optional<Counterexample>& found() const { return found_; }
  const Profile& profile() const { return profile_; }
  /// Those that the kernel takes.
  const ShapeSpace& shapes() const { return *shapes_; }
  /// The cases of its op, and views of them if it takes any.
  Plan plan() const;
  bool sharesCasesWith(const Candidate& other) const {
    return profile_ == other.profile_ && support_.strided == other.support_.strided &&
           !restriction_ && !other.restriction_;
  }

  /// `testCase` was made from `planned`, and `id` names it in the records. With no
  /// `expectation`, the oracle's work is done in pieces.
  void run(const std::string& id, const PlannedCase& planned, const Case& testCase,
           const Expectation& expectation);
  /// Whether `run` would do anything with it.
  bool wants(const PlannedCase& planned) const;
  /// Takes on what the plan has left out.
  void heed(const Plan& plan);
  /// Tries other inputs at the sizes where every case was blind.
  void lookIntoBlindSpots();
  /// Looks for a failure that the plan has missed.
  void search(const Op& op, Type type);
  /// Explains the failure, if there is one, unless its cause is `known`.
  Result finish(const std::optional<Cause>& known = {}) &&;

 private:
  void note(const Case& testCase, const Trial& trial);
  /// Takes the views out of a case that the kernel met without them, or that it only refuses.
  void settleViews(Counterexample& met, const PlannedCase& planned, const Expectation& expectation);
  void keep(Counterexample failure, const Recipe& recipe);
  Trial tryPlanned(const PlannedCase& planned, const Case& testCase,
                   const Expectation& expectation);
  void tryWithoutIntermediates(const Case& testCase, const Trial& trial);

  const Op& op_;
  DeviceUnderTest& dut_;
  const CheckOptions& options_;
  Support support_;
  Profile profile_;
  Result result_;
  Restriction restriction_;
  std::optional<ShapeSpace> shapes_;
  ReachLog reach_;
  std::optional<PlannedCase> previous_;
  History history_;
  std::optional<Counterexample> found_;
  Recipe foundFrom_;
  /// The families outside the domain that have their note.
  std::set<std::string> noted_;
  std::vector<std::string> notesOfAPass_;
  bool cutShort_ = false;
  int viewsOffered_ = 0, viewsTaken_ = 0;
  /// The first views that it did not take, with its words if it had any.
  std::string firstRefusal_;
  int crashes_ = 0, gaveUp_ = 0;
  /// The least work of a case on which the device gave up.
  double leastGivenUp_ = infinity;
  /// The device's own time on its latest large case, for each element of work.
  double secondsPerWork_ = 0;
};

}  // namespace ulpine
