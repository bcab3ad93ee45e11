#include "conformance/judge/check/candidate.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/judge/check/failure.h"
#include "conformance/judge/check/record.h"
#include "conformance/judge/check/repetition.h"
#include "conformance/judge/check/search.h"

namespace ulpine {
namespace {

/// Each crash costs a new worker, and a few say all that more would.
constexpr int mostCrashes = 8;

/// Least for the failure that will be easiest to read: one wrong element, in little work.
auto rankOf(const Counterexample& failure) {
  const auto& [testCase, layout, trial] = failure;
  const Gate gate = trial.measurement.fault->gate;
  return std::tuple(trial.outcome.kind == Outcome::Kind::hung, testCase.inputs == Inputs::special,
                    gate == Gate::precision || gate == Gate::claim,
                    testCase.op->work(testCase.call.sizes));
}

}  // namespace

Candidate::Candidate(DeviceUnderTest& dut, const Op& op, Type type, const CheckOptions& options)
    : dut_(dut), options_(options) {
  std::optional<std::string> crash;
  try {
    support_ = dut.harness.device().supports({op.name, type});
  } catch (const KernelFault& fault) {
    crash = fault.what();
    dut.harness.restart();
  }
  profile_ = dut.profileFor(support_, options);
  result_ = dut.newResult(op, type, support_, options);
  if (crash) {
    result_.addCrash(*crash, "none: it was only asked whether it supports this op");
  } else if (!support_.supported) {
    result_.skip(support_.reason);
  }
  if (support_.restrictions.empty()) return;
  Call call{op.name, type, {}, op.usualScalars()};
  restriction_ = [&dut, call](const Sizes& sizes) mutable {
    call.sizes = sizes;
    return !dut.harness.device().supports(call).declined;
  };
}

bool Candidate::active() const {
  return support_.supported && crashes_ < mostCrashes && !(found_ && options_.failFast);
}

void Candidate::run(const std::string& id, const PlannedCase& planned, const Case& testCase,
                    const Expectation& expectation) {
  const bool onlyNoted = testCase.inputs == Inputs::special && !options_.strict;
  if (onlyNoted && noted_.contains(testCase.family)) return;
  const double work = testCase.op->work(testCase.call.sizes);
  if (gaveUp_ >= mostCrashes && work >= leastGivenUp_) return result_.skip(result_.skipReason);
  Counterexample met{testCase, planned.layout,
                     tryCase(dut_.harness, testCase, planned.layout, profile_, expectation)};
  const Trial& trial = met.trial;
  if (!trial.ran()) {
    if (trial.outcome.kind == Outcome::Kind::unsupported) result_.skip(trial.outcome.reason);
    if (trial.outcome.gaveUp) {
      ++gaveUp_;
      leastGivenUp_ = std::min(leastGivenUp_, work);
    }
    return;
  }
  if (onlyNoted) return note(testCase, trial);
  if ((planned.repeated || testsClaims(testCase, result_)) && !trial.failed())
    repeat(dut_.harness, met, profile_, result_);
  result_.add(trial.measurement);
  if (options_.recordCases)
    result_.records.push_back(recordOf(id, testCase, trial.measurement, trial.outcome.after));
  (trial.failed() ? history_.failed : history_.passed).push_back(planned);
  if (trial.failed()) keep(std::move(met), planned.recipe);
  previous_ = planned;
}

void Candidate::search(const Op& op, Type type) {
  if (!active() || found_ || gaveUp_ != 0) return;
  for (WorstCase& worst : climb(dut_.harness, {op, type, profile_, options_.seed})) {
    const Trial& trial = worst.reached.trial;
    if (!trial.ran()) return result_.skip(trial.outcome.reason);
    result_.add(trial.measurement);
    if (trial.failed()) keep(std::move(worst.reached), worst.recipe);
  }
}

Result Candidate::finish() && {
  // A kernel that is wrong inside the domain is mostly wrong outside it for the same reason.
  if (!found_)
    result_.notes.insert(result_.notes.end(), outsideDomain_.begin(), outsideDomain_.end());
  if (found_) {
    result_.failure = explainFailure(dut_, std::move(*found_), foundFrom_, history_, profile_,
                                     restriction_, options_);
    const bool unexplained =
        result_.failure->cause.empty() || result_.failure->fault.gate == Gate::behaviour;
    if (unexplained &&
        history_.failed.size() > std::max<std::size_t>(4, 9 * history_.passed.size())) {
      result_.notes.push_back(fmt::format(
          "nearly every case fails: are its arguments those of `ulpine explain {}`?", result_.op));
    }
  } else if (restriction_ && result_.cases + result_.skippedCases == 0) {
    result_.skip("no size that ulpine tries meets what it requires");
  } else if (const std::string why = untestedClaim(result_); result_.cases != 0 && !why.empty()) {
    result_.skip(why);
  }
  return std::move(result_);
}

void Candidate::note(const Case& testCase, const Trial& trial) {
  if (!trial.failed()) return;
  noted_.insert(testCase.family);
  outsideDomain_.push_back(
      fmt::format("with {}, {}", testCase.family, trial.measurement.fault->what));
}

void Candidate::keep(Counterexample failure, const Recipe& recipe) {
  if (failure.trial.outcome.kind == Outcome::Kind::crashed) ++crashes_;
  if (failure.trial.outcome.kind == Outcome::Kind::hung) crashes_ = mostCrashes;
  if (found_ && rankOf(*found_) <= rankOf(failure)) return;
  foundFrom_ = recipe;
  foundFrom_.sizes = failure.testCase.call.sizes;  // It may be one row of the recipe's case.
  found_ = std::move(failure);
  history_.previous = previous_;
}

}  // namespace ulpine
