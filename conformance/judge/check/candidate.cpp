#include "conformance/judge/check/candidate.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/cases/view_plan.h"
#include "conformance/data/errors.h"
#include "conformance/judge/check/failure.h"
#include "conformance/judge/check/record.h"
#include "conformance/judge/check/repetition.h"
#include "conformance/judge/check/search.h"
#include "conformance/targets/worker/footprint.h"

namespace ulpine {
namespace {

/// Each crash costs a new worker, and a few say all that more would.
constexpr int mostCrashes = 8;
/// A larger shape may overflow a manifest's arithmetic, so the device hears of it only as it runs.
constexpr double mostAskedElements = 0x1p24;
/// The longest that a case which only adds to the reach may be expected to take, by effort.
constexpr double mostOptionalSeconds = 6, mostThoroughSeconds = 300;

/// Least for the failure that will be easiest to read: one wrong element, in little work.
auto rankOf(const Counterexample& failure) {
  const auto& [testCase, layout, trial] = failure;
  const Gate gate = trial.measurement.fault->gate;
  return std::tuple(trial.outcome.kind == Outcome::Kind::hung, testCase.inputs == Inputs::special,
                    !layout.arrangements.empty(), gate == Gate::precision || gate == Gate::claim,
                    testCase.op->work(testCase.call.sizes));
}

Sizes sizesOf(const PlannedCase& planned) {
  return planned.layout.spread
             ? planned.layout.spread->callOf({.sizes = planned.recipe.sizes}).sizes
             : planned.recipe.sizes;
}

/// Pages that a kernel only reads cost nothing while they are zero, but its outputs are real. Of a
/// table that it updates, it touches only the rows that its indices name.
bool fitsInMemory(const Op& op, Type type, const Sizes& sizes, const Spread& spread) {
  double written = 0;
  for (const Operand& operand : op.operands) {
    if (operand.isWritten() && !(operand.isRead() && spread.isOfATable(op, sizes)))
      written += double(operand.bytesAt(sizes, type));
  }
  return written < 0x1p30 || 1.5 * written < memoryAvailable();
}

}  // namespace

Candidate::Candidate(DeviceUnderTest& dut, const Op& op, Type type, const CheckOptions& options)
    : op_(op), dut_(dut), options_(options) {
  std::optional<std::string> crash;
  try {
    support_ = dut.harness.device().supports(op.callIn(type));
  } catch (const KernelFault& fault) {
    crash = fault.what();
    dut.harness.restart();
  }
  profile_ = dut.profileFor(support_, options);
  result_ = dut.newResult(op, type, support_, options);
  if (crash) {
    result_.addCrash(*crash, "none: it was only asked whether it supports this op");
  } else if (!support_.supported || isExcluded()) {
    result_.skip(support_.reason);
  }
  if (!active()) return;
  const Alternatives alternatives =
      alternativesOf(op, support_.restrictions, dut.harness.device().info().subgroupSize);
  if (!support_.restrictions.empty()) {
    restriction_ = [&dut, &op, type,
                    worded = ShapeSpace(op, {}, alternatives)](const Sizes& sizes) {
      Call call = op.callIn(type, sizes, op.usualScalars());
      const auto alternative = worded.alternativeAt(sizes);
      return alternative && alternative->meet(sizes, call.scalars) &&
             (op.elementsAt(sizes) > mostAskedElements ||
              !dut.harness.device().supports(call).declined);
    };
  }
  shapes_.emplace(op, restriction_, alternatives);
}

Plan Candidate::plan() const {
  Plan made = planCases(op_, *shapes_, options_.seed, options_.effort);
  if (!support_.strided.empty() && support_.strided.size() != op_.operands.size()) {
    throw InputError(fmt::format("{} says how {} operands of {} may be strided, but it has {}",
                                 dut_.label, support_.strided.size(), op_.name,
                                 op_.operands.size()));
  }
  addViews(made, op_, *shapes_, support_.strided, options_.seed, options_.effort);
  return made;
}

void Candidate::settleViews(Counterexample& met, const PlannedCase& planned,
                            const Expectation& expectation) {
  if (viewsOf(met.testCase, met.layout.arrangements).empty())
    return met.layout.arrangements.clear();
  ++viewsOffered_;
  const Outcome& outcome = met.trial.outcome;
  if (outcome.viewed && !outcome.raised) return void(++viewsTaken_);
  if (firstRefusal_.empty()) {
    firstRefusal_ = describeViews(met.testCase, viewsOf(met.testCase, met.layout.arrangements));
    if (outcome.viewed) firstRefusal_ += ": " + outcome.fault->what;
  }
  if (outcome.viewed) {
    PlannedCase dense = planned;
    dense.layout.arrangements.clear();
    met.trial = tryPlanned(dense, met.testCase, expectation);
  }
  met.layout.arrangements.clear();
}

void Candidate::heed(const Plan& plan) {
  for (const std::string& what : plan.unmet) result_.skip(what);
  notesOfAPass_.insert(notesOfAPass_.end(), plan.notes.begin(), plan.notes.end());
  if (op_.isDeep())
    notesOfAPass_.emplace_back(
        "it has many layers, so --thorough makes no search, and no poison is put in what it does "
        "not read");
}

bool Candidate::wants(const PlannedCase& planned) const {
  const double seconds = secondsPerWork_ * op_.work(sizesOf(planned));
  return active() &&
         (!planned.optional ||
          (!found_ && seconds <= (options_.effort == Effort::thorough ? mostThoroughSeconds
                                                                      : mostOptionalSeconds)));
}

Trial Candidate::tryPlanned(const PlannedCase& planned, const Case& testCase,
                            const Expectation& expectation) {
  if (planned.layout.spread &&
      !fitsInMemory(op_, testCase.call.type, sizesOf(planned), *planned.layout.spread))
    return {{Outcome::Kind::unsupported, "this machine has too little memory"}};
  try {
    return expectation.empty()
               ? tryCase(dut_.harness, testCase, planned.layout, profile_)
               : tryCase(dut_.harness, testCase, planned.layout, profile_, expectation);
  } catch (const InputError& error) {  // Such as a size that the manifest's "i32 n" cannot hold.
    if (!planned.optional) throw;
    dut_.harness.restart();
    return {{Outcome::Kind::unsupported, error.what()}};
  }
}

void Candidate::tryWithoutIntermediates(const Case& testCase, const Trial& trial) {
  constexpr double mostWork = 0x1p14;
  if (profile_.in(testCase.call.type).intermediate() == 0 || result_.roundsOnce == false ||
      testCase.inputs != Inputs::independent || op_.work(testCase.call.sizes) > mostWork)
    return;
  result_.roundsOnce = roundsOnce(testCase, trial.outcome.after, profile_);
}

bool Candidate::active() const {
  return support_.supported && !isExcluded() && crashes_ < mostCrashes && !cutShort_ &&
         !(found_ && options_.failFast);
}

void Candidate::run(const std::string& id, const PlannedCase& planned, const Case& testCase,
                    const Expectation& expectation) {
  if (options_.isLate()) {
    cutShort_ = true;
    return result_.skip("its time ran out");
  }
  const bool onlyNoted = testCase.inputs == Inputs::special && !options_.strict;
  if (onlyNoted && noted_.contains(testCase.family)) return;
  const Sizes sizes = sizesOf(planned);
  const double work = op_.work(sizes);
  if (gaveUp_ >= mostCrashes && work >= leastGivenUp_)
    return planned.optional ? void() : result_.skip(result_.skipReason);
  Counterexample met{testCase, planned.layout, tryPlanned(planned, testCase, expectation)};
  settleViews(met, planned, expectation);
  const Trial& trial = met.trial;
  if (work >= 0x1p18) secondsPerWork_ = trial.outcome.seconds / work;
  if (!trial.ran()) {
    if (trial.outcome.kind == Outcome::Kind::unsupported && !planned.optional)
      result_.skip(trial.outcome.reason);
    if (trial.outcome.kind == Outcome::Kind::unsupported && planned.optional &&
        options_.effort == Effort::thorough)
      notesOfAPass_.push_back(fmt::format("{} was not run: {}", describeCall(op_, {.sizes = sizes}),
                                          trial.outcome.reason));
    if (trial.outcome.gaveUp) {
      ++gaveUp_;
      leastGivenUp_ = std::min(leastGivenUp_, work);
    }
    return;
  }
  if (onlyNoted) return note(testCase, trial);
  if ((planned.repeated || testsClaims(testCase, result_)) && !trial.failed() &&
      !planned.layout.spread)
    repeat(dut_.harness, met, profile_, result_);
  if (!trial.failed()) tryWithoutIntermediates(testCase, trial);
  result_.add(trial.measurement);
  // A blind case that nobody asked for only leaves the reach where it was.
  if (!planned.optional || !trial.measurement.blindOperand)
    reach_.add(testCase, sizes, trial.measurement);
  // Which optional cases run depends on the machine, and a record's cases must not.
  if (options_.recordCases && !planned.optional)
    result_.records.push_back(recordOf(id, testCase, trial.measurement, trial.outcome.after));
  if (!planned.layout.spread)
    (trial.failed() ? history_.failed : history_.passed).push_back(planned);
  if (trial.failed()) keep(std::move(met), planned.recipe);
  if (!planned.layout.spread) previous_ = planned;
}

void Candidate::lookIntoBlindSpots() {
  double allowance = 0x1p26;
  for (const ShapeSpace::Pin spot : reach_.blindSpots()) {
    const auto isSpot = [&](ShapeSpace::Pin other) {
      return other.axis == spot.axis && other.value == spot.value;
    };
    for (const PlannedCase& planned : planAt(op_, *shapes_, spot, options_.seed)) {
      if (!active() || found_ || allowance < 0 || std::ranges::none_of(reach_.blindSpots(), isSpot))
        break;
      allowance -= op_.work(planned.recipe.sizes);
      const Case testCase =
          makeCase(op_, result_.type, Domain(result_.type, profile_), planned.recipe);
      run(options_.recordCases ? fingerprintOf(testCase) : "", planned, testCase, {});
    }
  }
}

void Candidate::search(const Op& op, Type type) {
  if (!active() || found_ || result_.skippedCases != 0 || op.isDeep()) return;
  for (WorstCase& worst : climb(dut_.harness, {op, type, profile_, options_.seed, thoroughAllowance,
                                               shapes_->alternatives()})) {
    const Trial& trial = worst.reached.trial;
    if (!trial.ran()) return result_.skip(trial.outcome.reason);
    result_.add(trial.measurement);
    if (trial.failed()) keep(std::move(worst.reached), worst.recipe);
  }
}

Result Candidate::finish(const std::optional<Cause>& known) && {
  if (viewsTaken_ < viewsOffered_) {
    notesOfAPass_.push_back(
        fmt::format("in {} of {} cases with views it is judged on dense tensors alone, since it "
                    "refuses them; the first is {}",
                    viewsOffered_ - viewsTaken_, viewsOffered_, firstRefusal_));
  }
  // A kernel that is wrong inside the domain is mostly wrong outside it for the same reason.
  if (!found_)
    result_.notes.insert(result_.notes.end(), notesOfAPass_.begin(), notesOfAPass_.end());
  if (found_) {
    result_.failure = explainFailure(dut_, std::move(*found_), foundFrom_, history_, profile_,
                                     restriction_, options_, known);
    const bool unexplained =
        result_.failure->cause.empty() || result_.failure->fault.gate == Gate::behaviour;
    if (unexplained && op_.identity.signature.words.empty() &&
        history_.failed.size() > std::max<std::size_t>(4, 9 * history_.passed.size())) {
      result_.notes.push_back(fmt::format(
          "nearly every case fails: are its arguments those of `ulpine explain {}`?", result_.op));
    }
  } else if (restriction_ && result_.cases + result_.skippedCases == 0) {
    result_.skip("no size that ulpine tries meets what it requires");
  } else if (const std::string why = untestedClaim(result_); result_.cases != 0 && !why.empty()) {
    result_.skip(why);
  }
  reach_.finish(result_);
  return std::move(result_);
}

void Candidate::note(const Case& testCase, const Trial& trial) {
  if (!trial.failed()) return;
  noted_.insert(testCase.family);
  notesOfAPass_.push_back(
      fmt::format("with {}, {}", testCase.family, trial.measurement.fault->what));
}

void Candidate::keep(Counterexample failure, const Recipe& recipe) {
  if (failure.trial.outcome.kind == Outcome::Kind::crashed) ++crashes_;
  // After a hang in the first case, which is a large one, a small one is worth the wait.
  if (failure.trial.outcome.kind == Outcome::Kind::hung)
    crashes_ = result_.cases > 1 ? mostCrashes : mostCrashes - 1;
  if (found_ && rankOf(*found_) <= rankOf(failure)) return;
  foundFrom_ = recipe;
  foundFrom_.sizes = failure.testCase.call.sizes;  // It may be one row of the recipe's case.
  found_ = std::move(failure);
  history_.previous = previous_;
}

}  // namespace ulpine
