#include "conformance/report/merge.h"

#include <fmt/format.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/judge/sweep/record.h"

namespace ulpine {
namespace {

std::map<std::string, std::string> identityOf(const Report& report) {
  auto facts = report.origin;
  facts["suite"] = report.suite;
  facts["version of the bounds"] = std::to_string(report.bounds);
  facts["seed"] = std::to_string(report.seed);
  facts["number of shards"] = std::to_string(report.shard.count);
  return facts;
}

void requireSameRun(const StoredReport& first, const StoredReport& other) {
  auto ours = identityOf(first.report), theirs = identityOf(other.report);
  for (const auto& [name, value] : theirs) ours.try_emplace(name);
  for (const auto& [name, value] : ours) {
    if (theirs[name] == value) continue;
    throw InputError(fmt::format("{} is of another run than {}: its {} is '{}', not '{}'",
                                 other.path.string(), first.path.string(), name, theirs[name],
                                 value));
  }
}

/// Every shard of a sweep has a share of each kernel.
void absorbSweeps(Report& whole, const StoredReport& part) {
  const auto matches = [](const Result& a, const Result& b) {
    return a.sweep && b.sweep && a.op == b.op && a.type == b.type;
  };
  if (!std::ranges::equal(whole.results, part.report.results, matches))
    throw InputError(part.path.string() + " sweeps other kernels than the first shard");
  for (std::size_t i = 0; i < whole.results.size(); ++i)
    absorbSweep(whole.results[i], part.report.results[i]);
}

/// A shard that has been copied and relabelled holds another's work, and its own is missing.
void requireDisjoint(const std::vector<StoredReport>& parts) {
  std::map<std::string, const StoredReport*> owners;
  for (const StoredReport& part : parts) {
    for (const Result& result : part.report.results) {
      const std::string kernel =
          fmt::format("{} {} on {}{}{}", result.op, nameOf(result.type), result.backend,
                      result.model.empty() ? "" : " in ", result.model);
      if (result.sweep && result.sweep->curve.empty()) continue;
      const std::string work =
          result.sweep ? fmt::format("band {} of {}", result.sweep->curve.front().band, kernel)
                       : kernel;
      if (owners.emplace(work, &part).second) continue;
      throw InputError(fmt::format("{} is there twice, in {} and {}", work,
                                   owners.at(work)->path.string(), part.path.string()));
    }
  }
}

/// As a run has them: by type and then op, and then the model's, which one shard holds in order.
bool comesFirst(const Result& a, const Result& b) {
  if (!a.model.empty() || !b.model.empty()) return a.model.empty();
  return std::tie(a.type, a.op) < std::tie(b.type, b.op);
}

}  // namespace

void requireWholeRun(std::vector<StoredReport>& parts) {
  for (const StoredReport& part : parts) {
    if (part.report.origin.empty())
      throw InputError(part.path.string() + " is not a shard: it was made without --shard");
    requireSameRun(parts.front(), part);
  }
  const auto indexOf = [](const StoredReport& part) { return part.report.shard.index; };
  std::ranges::stable_sort(parts, {}, indexOf);
  if (const auto twice = std::ranges::adjacent_find(parts, {}, indexOf); twice != parts.end()) {
    throw InputError(fmt::format("shard {} is given twice, as {} and {}",
                                 twice->report.shard.name(), twice->path.string(),
                                 twice[1].path.string()));
  }
  std::vector<std::string> missing;
  for (Shard shard{1, parts.front().report.shard.count}; shard.index <= shard.count;
       ++shard.index) {
    if (!std::ranges::binary_search(parts, shard.index, {}, indexOf))
      missing.push_back(shard.name());
  }
  if (!missing.empty())
    throw InputError(fmt::format("missing shards: {}", fmt::join(missing, ", ")));
  requireDisjoint(parts);
}

Report mergeReports(const std::vector<StoredReport>& parts) {
  Report whole = parts.front().report;
  whole.shard = {};
  whole.origin.clear();
  for (const StoredReport& part : std::span(parts).subspan(1)) {
    if (whole.effort == "sweep") {
      absorbSweeps(whole, part);
    } else {
      std::ranges::copy(part.report.results, std::back_inserter(whole.results));
    }
    for (const Omission& omission : part.report.omissions) {
      const auto same = [&](const Omission& known) {
        return known.what == omission.what && known.why == omission.why;
      };
      if (std::ranges::none_of(whole.omissions, same)) whole.omissions.push_back(omission);
    }
  }
  std::ranges::stable_sort(whole.results, comesFirst);
  return whole;
}

}  // namespace ulpine
