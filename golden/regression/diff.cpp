#include "golden/regression/diff.h"

#include <fmt/core.h>
#include <map>
#include <nlohmann/json.hpp>

#include "conformance/errors.h"
#include "conformance/files/json.h"
#include "conformance/report/json.h"
#include "conformance/report/markup.h"

namespace ulpine {
namespace {

using nlohmann::json;

struct StoredCase {
  double h, r;
  std::string hash;
};

struct StoredResult {
  std::string verdict, profile;
  double ofBound;
  std::map<std::string, StoredCase> cases;
};

struct StoredReport {
  std::string suite;
  /// By backend, then by op, type and model.
  std::map<std::string, std::map<std::string, StoredResult>> backends;
};

/// "nan" and "inf" are both as bad as can be.
double figure(const json& value) {
  return value.is_null() ? 0 : value == "nan" || value == "inf" ? infinity : value.get<double>();
}

StoredReport readReport(const std::filesystem::path& path) {
  const json file = readJson(path);
  try {
    requireFormat(file, reportFormat);
    StoredReport report{fmt::format("{}, seed {}, bounds {}, shard {}",
                                    file.at("suite").get<std::string>(), file.at("seed").dump(),
                                    file.at("bounds").dump(), file.at("shard").get<std::string>())};
    for (const json& result : file.at("results")) {
      std::string name =
          result.at("op").get<std::string>() + ' ' + result.at("type").get<std::string>();
      if (result.contains("model")) name += " in " + result["model"].get<std::string>();
      StoredResult& stored = report.backends[result.at("backend")][name] = {
          result.at("verdict"), result.at("profile"), figure(result.at("of_bound"))};
      for (const json& one : result.at("each_case"))
        stored.cases[one.at(0)] = {figure(one.at(1)), figure(one.at(2)), one.at(3)};
    }
    if (report.backends.empty()) throw InputError("it has no results");
    return report;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot use the report {}: {}", path.string(), error.what()));
  }
}

/// Over the cases that both reports have.
struct Accuracy {
  double sum = 0, worst = 0, typical = 0;

  void add(const StoredCase& one) {
    sum += one.h;
    worst = std::max(worst, one.h);
    typical = std::max(typical, one.r);
  }
};

/// A new order of summation moves single cases by large factors, both ways, and these three figures
/// little. Honest orders all have R below 1.
bool lessAccurate(const Accuracy& now, const Accuracy& before, double cases) {
  return now.sum > 1.5 * before.sum + 0.01 * cases || now.worst > 2 * before.worst + 0.1 ||
         now.typical > std::max(1.0, 1.5 * before.typical);
}

struct Change {
  std::size_t worse = 0, better = 0, identical = 0, skipped = 0, shared = 0;
  Accuracy before, after;

  Change(const StoredResult& old, const StoredResult& now) {
    for (const auto& [id, was] : old.cases) {
      const auto found = now.cases.find(id);
      if (found == now.cases.end()) {
        ++skipped;
        continue;
      }
      const StoredCase& is = found->second;
      ++shared;
      identical += is.hash == was.hash;
      worse += is.h > was.h;
      better += is.h < was.h;
      before.add(was);
      after.add(is);
    }
  }
};

/// One row of the table; empty if nothing at all has changed.
std::string compare(const std::string& name, const StoredResult& old, const StoredResult& now,
                    Comparison& out) {
  if (now.profile != old.profile) {
    throw InputError(
        fmt::format("{} was judged under {} and then under {}, so its errors cannot be compared",
                    name, old.profile, now.profile));
  }
  const Change change(old, now);
  const auto cases = double(change.shared);
  const bool fails = now.verdict == "fail" && (old.verdict != "fail" || change.worse != 0);
  const bool lost = lessAccurate(change.after, change.before, cases);
  const bool skipped =
      change.skipped != 0 || (now.verdict == "skipped" && old.verdict != "skipped");
  out.regressed = out.regressed || fails || lost;
  out.newlySkipped = out.newlySkipped || skipped;
  if (!skipped && change.identical == change.shared && now.verdict == old.verdict &&
      now.ofBound == old.ofBound)
    return "";
  const char* verdict = fails                                              ? "**fails**"
                        : lost                                             ? "**worse**"
                        : skipped                                          ? "**newly skipped**"
                        : lessAccurate(change.before, change.after, cases) ? "better"
                                                                           : "as accurate";
  const auto mean = [&](const Accuracy& a) { return a.sum / std::max(cases, 1.0); };
  return fmt::format("| {} | {} | {:.3g} → {:.3g} | {:.3g} → {:.3g} | {} | {} | {} | {} |\n",
                     escapeMarkdown(name), verdict, mean(change.before), mean(change.after),
                     old.ofBound, now.ofBound, change.worse, change.better, change.identical,
                     change.skipped);
}

}  // namespace

Comparison compareReports(const std::filesystem::path& before, const std::filesystem::path& after) {
  const StoredReport old = readReport(before);
  StoredReport now = readReport(after);
  if (old.suite != now.suite)
    throw InputError(
        fmt::format("the reports are of different suites: {}; and {}", old.suite, now.suite));
  // Two versions of one kernel are often two files.
  const bool oneEach = old.backends.size() == 1 && now.backends.size() == 1;
  Comparison out;
  std::string rows;
  std::size_t unchanged = 0;
  for (const auto& [backend, results] : old.backends) {
    const std::string label = oneEach ? now.backends.begin()->first : backend;
    for (const auto& [name, was] : results) {
      const StoredResult& is =
          now.backends[label].try_emplace(name, StoredResult{"skipped", was.profile}).first->second;
      const std::string row = compare(fmt::format("{} on {}", name, label), was, is, out);
      unchanged += row.empty();
      rows += row;
    }
  }
  for (const auto& [backend, results] : now.backends) {
    const auto counterpart = oneEach ? old.backends.begin() : old.backends.find(backend);
    for (const auto& [name, is] : results) {
      if (counterpart != old.backends.end() && counterpart->second.contains(name)) continue;
      out.regressed = out.regressed || is.verdict == "fail";
      rows += fmt::format("| {} on {} | new: {} | | {:.3g} | | | | |\n", escapeMarkdown(name),
                          escapeMarkdown(backend), escapeMarkdown(is.verdict), is.ofBound);
    }
  }
  out.markdown = fmt::format("### ulpine: {}\n\n{} kernels are bit-identical ({}).\n",
                             out.regressed      ? "accuracy was lost"
                             : out.newlySkipped ? "some cases no longer run"
                                                : "no accuracy was lost",
                             unchanged, escapeMarkdown(old.suite));
  if (rows.empty()) return out;
  out.markdown +=
      "\n| kernel | verdict | mean error / bound | worst error / bound | cases worse | better | "
      "bit-identical | newly skipped |\n"
      "|---|---|---|---|---|---|---|---|\n" +
      rows;
  return out;
}

}  // namespace ulpine
