#include "conformance/check/generated.h"

#include <fmt/core.h>
#include <algorithm>
#include <mutex>
#include <set>

#include "conformance/check/conveyor.h"
#include "conformance/check/failure.h"
#include "conformance/check/record.h"
#include "conformance/check/search.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

/// Each crash costs a new worker, and a few say all that more would.
constexpr int mostCrashes = 8;

/// One subject's progress through an op's cases.
class Candidate {
 public:
  Candidate(Subject& subject, const Op& op, Type type, const CheckOptions& options)
      : subject_(subject),
        options_(options),
        support_(subject.rig.device().supports({op.name, type})),
        profile_(subject.profileFor(support_, options)),
        result_(subject.newResult(op, type, support_, options)) {
    if (!support_.supported) result_.skip(support_.reason);
    if (support_.restrictions.empty()) return;
    Call call{op.name, type};
    for (const Scalar& scalar : op.scalars) call.scalars.push_back(float(scalar.usual));
    restriction_ = [&subject, call](const Sizes& sizes) mutable {
      call.sizes = sizes;
      return !subject.rig.device().supports(call).declined;
    };
  }

  bool active() const {
    return support_.supported && crashes_ < mostCrashes && !(found_ && options_.failFast);
  }
  const Profile& profile() const { return profile_; }
  const Restriction& restriction() const { return restriction_; }
  bool sharesCasesWith(const Candidate& other) const {
    return profile_ == other.profile_ && !restriction_ && !other.restriction_;
  }

  void meet(const std::string& id, const PlannedCase& planned, const Case& subject,
            const Expectation& expectation) {
    const bool onlyNoted = subject.inputs == Inputs::special && !options_.strict;
    if (onlyNoted && noted_.contains(subject.family)) return;
    const double work = subject.op->work(subject.call.sizes);
    if (gaveUp_ >= mostCrashes && work >= leastGivenUp_) return result_.skip(result_.skipReason);
    Trial trial = tryCase(subject_.rig, subject, planned.layout, profile_, expectation);
    if (!trial.ran()) {
      if (trial.outcome.kind == Outcome::Kind::unsupported) result_.skip(trial.outcome.reason);
      if (trial.outcome.gaveUp) {
        ++gaveUp_;
        leastGivenUp_ = std::min(leastGivenUp_, work);
      }
      return;
    }
    if (onlyNoted) return note(subject, trial);
    if (planned.repeated && !trial.failed()) repeat(planned, subject, expectation, trial);
    result_.add(trial.measurement);
    if (options_.recordCases)
      result_.records.push_back(recordOf(id, subject, trial.measurement, trial.outcome.after));
    (trial.failed() ? history_.failed : history_.passed).push_back(planned);
    if (trial.failed()) keep(planned, subject, std::move(trial));
    previous_ = planned;
  }

  /// Looks for a failure that the plan has missed.
  void search(const Op& op, Type type) {
    if (!active() || found_ || gaveUp_ != 0) return;
    for (Summit& summit : climb(subject_.rig, {op, type, profile_, options_.seed})) {
      auto& [subject, layout, trial] = summit.reached;
      result_.add(trial.measurement);
      if (trial.failed()) keep({summit.recipe, layout}, subject, std::move(trial));
    }
  }

  Result finish() && {
    if (found_) {
      result_.failure = explainFailure(subject_, std::move(*found_), foundFrom_, history_, profile_,
                                       restriction_, options_);
    }
    return std::move(result_);
  }

 private:
  void note(const Case& subject, const Trial& trial) {
    if (!trial.failed()) return;
    noted_.insert(subject.family);
    result_.notes.push_back(
        fmt::format("with {}, {}", subject.family, trial.measurement.fault->what));
  }

  /// Replaces `trial` if the second run fails, or breaks a claim.
  void repeat(const PlannedCase& planned, const Case& subject, const Expectation& expectation,
              Trial& trial) {
    Trial again = tryCase(subject_.rig, subject, planned.layout, profile_, expectation);
    if (!again.ran()) return;
    if (again.failed()) {
      trial = std::move(again);
      return;
    }
    const auto record = [&](std::optional<bool>& seen, bool holds, bool claimed,
                            const char* broken) {
      seen = seen.value_or(true) && holds;
      if (claimed && !holds) trial.measurement.fault = {Gate::claim, "the kernel", broken};
    };
    const auto& after = trial.outcome.after;
    record(result_.repeatable, sameBits(subject, expectation, after, again.outcome.after),
           support_.claim.repeatable,
           "claims to be repeatable, but gave other bits the second time");
    if (const auto agrees = lastRowAloneAgrees(subject_.rig, subject, planned.layout, after)) {
      record(result_.batchInvariant, *agrees, support_.claim.batchInvariant,
             "claims batch invariance, but the last row has other bits when run alone");
    }
  }

  /// Keeps the failure that will be easiest to read: one wrong element, in little work.
  void keep(const PlannedCase& planned, const Case& subject, Trial trial) {
    if (trial.outcome.kind == Outcome::Kind::crashed) ++crashes_;
    if (trial.outcome.kind == Outcome::Kind::hung) crashes_ = mostCrashes;
    const auto rank = [](const Case& c, const Trial& t) {
      const Gate gate = t.measurement.fault->gate;
      return std::tuple(t.outcome.kind == Outcome::Kind::hung, c.inputs == Inputs::special,
                        gate == Gate::precision || gate == Gate::claim, c.op->work(c.call.sizes));
    };
    if (found_ && rank(found_->subject, found_->trial) <= rank(subject, trial)) return;
    found_ = Counterexample{subject, planned.layout, std::move(trial)};
    foundFrom_ = planned.recipe;
    history_.previous = previous_;
  }

  Subject& subject_;
  const CheckOptions& options_;
  Support support_;
  Profile profile_;
  Result result_;
  Restriction restriction_;
  std::optional<PlannedCase> previous_;
  History history_;
  std::optional<Counterexample> found_;
  Recipe foundFrom_;
  std::set<std::string> noted_;
  int crashes_ = 0, gaveUp_ = 0;
  double leastGivenUp_ = infinity;
};

struct Prepared {
  std::string id;
  Case subject;
  Expectation expectation;
};

using Batch = std::vector<Prepared>;

/// The most work that is prepared ahead, and that several subjects meet at once: some 500 MB.
constexpr double mostHeldWork = 0x1p24;

/// A plan in runs of cases that are each worth a thread.
struct Batches {
  std::vector<std::span<const PlannedCase>> cases;
  std::vector<double> work;
};

Batches divide(const Op& op, std::span<const PlannedCase> plan) {
  Batches batches;
  while (!plan.empty()) {
    std::size_t count = 0;
    double& work = batches.work.emplace_back();
    while (count < plan.size() && work < 0x1p17) {
      work += op.work(plan[count++].recipe.sizes) + 0x1p11;
    }
    batches.cases.push_back(plan.first(count));
    plan = plan.subspan(count);
  }
  return batches;
}

Batch prepare(const Op& op, Type type, std::span<const PlannedCase> planned, const Profile& profile,
              const CheckOptions& options) {
  Batch batch;
  for (const PlannedCase& next : planned) {
    const Case subject = makeCase(op, type, Domain(type, profile), next.recipe);
    batch.push_back({options.recordCases ? fingerprintOf(subject) : "", subject,
                     expectationOf(subject, profile, options.oracle)});
  }
  return batch;
}

// Each subject meets the same cases in the same order, however the threads fall.
void runPlan(const Op& op, Type type, const std::vector<Candidate*>& group,
             const CheckOptions& options) {
  const Profile& profile = group.front()->profile();

  const auto plan = planCases(op, options.seed, options.effort, group.front()->restriction());
  const Batches batches = divide(op, plan);
  const std::size_t threads = reference::threadCount();
  std::mutex turn;
  std::vector<Conveyor<Batch>::Reader> readers;
  readers.reserve(group.size());
  for (Candidate* candidate : group) {
    readers.emplace_back([&, candidate](std::size_t at, const Batch& batch) {
      const std::span<const PlannedCase> planned = batches.cases[at];
      if (options.progress && candidate == group.front()) {
        options.progress(fmt::format("{} {}", op.name, nameOf(type)),
                         double(planned.data() - plan.data()) / double(plan.size()));
      }
      std::unique_lock alone(turn, std::defer_lock);
      if (threads == 1 || batches.work[at] > mostHeldWork) alone.lock();
      for (std::size_t i = 0; i < batch.size() && candidate->active(); ++i) {
        candidate->meet(batch[i].id, planned[i], batch[i].subject, batch[i].expectation);
      }
      return candidate->active();
    });
  }
  const auto make = [&](std::size_t at) {
    return prepare(op, type, batches.cases[at], profile, options);
  };
  Conveyor<Batch>(batches.work, {2 * threads, mostHeldWork}, make).feed(readers);
  if (options.effort != Effort::thorough) return;
  for (Candidate* candidate : group) candidate->search(op, type);
}

}  // namespace

std::vector<Result> checkOp(const Op& op, Type type, std::span<Subject* const> subjects,
                            const CheckOptions& options) {
  std::vector<Candidate> candidates;
  candidates.reserve(subjects.size());
  std::vector<std::vector<Candidate*>> groups;
  for (Subject* subject : subjects) {
    Candidate& candidate = candidates.emplace_back(*subject, op, type, options);
    if (!candidate.active()) continue;
    auto group = std::ranges::find_if(
        groups, [&](auto& others) { return candidate.sharesCasesWith(*others.front()); });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&candidate);
  }
  for (const auto& group : groups) runPlan(op, type, group, options);
  std::vector<Result> results;
  results.reserve(candidates.size());
  for (Candidate& candidate : candidates) results.push_back(std::move(candidate).finish());
  return results;
}

}  // namespace ulpine
