#include "conformance/report/terminal.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "conformance/data/columns.h"
#include "conformance/report/sweep_figures.h"
#include "conformance/targets/worker/worker.h"

namespace ulpine {
namespace {

using Line = std::vector<std::string>;

/// Keeps the first of each value, in order.
template <class T>
void addOnce(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

std::string deviceText(const DeviceInfo& device) {
  return device.driver.empty() ? device.name : fmt::format("{} ({})", device.name, device.driver);
}

std::string cell(const Result& result) {
  const Verdict verdict = result.verdict();
  if (verdict == Verdict::skipped) return "skipped";
  const auto figure = [](double x) {
    return fmt::format(fmt::runtime(x < 1e3 ? "{:.3g}" : "{:.2g}"), x);
  };
  const char* word = verdict == Verdict::pass ? "pass" : "FAIL";
  const bool claims = result.claim.maxUlp > 0 && result.type == Type::f32;
  const std::string ulps =
      figure(result.maxUlp) + (claims ? fmt::format("/{}", result.claim.maxUlp) : "");
  if (result.sweep) return fmt::format("{} {}", word, ulps);
  const std::string share =
      result.ofLimit <= 1 ? fmt::format("{:.2f}", result.ofLimit) : figure(result.ofLimit);
  return fmt::format("{} {}{}", word, share, claims ? fmt::format(" ({} ULP)", ulps) : "");
}

std::string table(const Report& report, const std::string& model) {
  std::vector<std::string> backends;
  std::vector<std::vector<const Result*>> kernels;
  for (const Result& result : report.results) {
    if (result.model != model) continue;
    addOnce(backends, result.backend);
    auto same = std::ranges::find_if(kernels, [&](const auto& others) {
      return others[0]->op == result.op && others[0]->type == result.type &&
             wordsOf(others[0]->definition) == wordsOf(result.definition);
    });
    (same == kernels.end() ? kernels.emplace_back() : *same).push_back(&result);
  }
  const bool sweep = report.effort == "sweep";
  std::vector<Line> rows{{"op", "type"}};
  rows[0].insert(rows[0].end(), backends.begin(), backends.end());
  rows[0].insert(rows[0].end(),
                 {sweep ? "" : "resolution", sweep ? "stated bound" : "at sizes up to"});
  for (const auto& results : kernels) {
    Line& row = rows.emplace_back(Line{results[0]->op, std::string(nameOf(results[0]->type))});
    row.resize(2 + backends.size(), "-");
    for (const Result* result : results)
      row[2 + (std::ranges::find(backends, result->backend) - backends.begin())] = cell(*result);
    const Line reach = reachOf(results);
    row.insert(row.end(), reach.rbegin(), reach.rend());
  }
  if (sweep)
    return "\nSweep: verdict, and the worst error in ULPs (/ the kernel's own claim)\n" +
           aligned(rows);
  return fmt::format(
      "\n{}: verdict, and the worst error as a share of its limit\n{}",
      model.empty() ? "Generated cases"
                    : "Model " + model + (report.revision.empty() ? "" : " at " + report.revision),
      aligned(rows));
}

std::string sweepText(const Result& result) {
  std::vector<Line> rows;
  for (const auto& [name, finding] : sweepFigures(result)) rows.push_back({"", name, finding});
  return rows.empty() ? ""
                      : fmt::format("\n{} {}\n{}", result.op, nameOf(result.type), aligned(rows));
}

/// A path as a POSIX shell reads it back, and no program takes for a flag.
std::string quoted(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" + path : path;
  constexpr auto plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:";
  if (word.find_first_not_of(plain) == std::string::npos) return word;
  std::string out = "'";
  for (const char letter : word) out += letter == '\'' ? std::string("'\\''") : std::string{letter};
  return out + "'";
}

std::string failedShare(const Result& result) {
  if (result.sweep && result.sweep->stoppedAt) return "the sweep stopped";
  return fmt::format("{}{} of {} {}", result.sweep && result.sweep->uncounted ? "at least " : "",
                     result.failedCases, result.cases, result.sweep ? "inputs" : "cases");
}

std::string coverageText(const Result& result) {
  const auto& [checks, sizes] = *result.coverage;
  return fmt::format(
      "{}{}{}", fmt::join(checks, ", "),
      sizes.empty() ? "" : fmt::format("; subgroups of {}", fmt::join(sizes, ", ")),
      result.failure || result.reach.empty() ? "" : "; up to " + reachOf({&result})[0]);
}

std::string closingLine(const Report& report) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(report.results, verdict, &Result::verdict);
  };
  std::size_t cases = 0;
  for (const Result& result : report.results) cases += result.cases;
  const Verdict verdict = report.verdict();
  const bool sweep = report.effort == "sweep";
  return fmt::format("\n{}  {} passed, {} failed, {} skipped; {} {}, {}{}{}\n",
                     verdict == Verdict::pass   ? "PASS"
                     : verdict == Verdict::fail ? "FAIL"
                                                : "INCOMPLETE",
                     count(Verdict::pass), count(Verdict::fail), count(Verdict::skipped), cases,
                     sweep ? "inputs" : "cases", report.suite,
                     sweep ? "" : fmt::format(", seed {}", report.seed),
                     report.origin.empty() ? "" : ", shard " + report.shard.name());
}

}  // namespace

std::vector<std::string> reachOf(const std::vector<const Result*>& results) {
  std::vector<Reach> least;
  double resolution = 0;
  const bool onDriver =
      std::ranges::any_of(results, [](auto* one) { return !one->coverage && !one->reach.empty(); });
  for (const Result* result : results) {
    if (onDriver && result->coverage) continue;  // A simulator's smaller sizes have their own line.
    for (const Reach& reach : result->reach) {
      auto same = std::ranges::find(least, reach.size, &Reach::size);
      if (same == least.end()) same = least.insert(same, reach);
      same->largest = std::min(same->largest, reach.largest);
      resolution = std::max(resolution, reach.resolution);
    }
  }
  if (least.empty()) return {results.front()->cases == 0 ? "" : results.front()->bound, ""};
  std::string sizes;
  for (const Reach& reach : least)
    sizes += fmt::format("{}{}={}", sizes.empty() ? "" : " ", reach.size, reach.largest);
  return {sizes, resolution == 0 ? "exact" : fmt::format("{:.1e}", resolution)};
}

std::string failureText(const Result& result, const Failure& failure) {
  std::vector<Line> rows{{"",
                          result.sweep           ? "input"
                          : result.model.empty() ? "smallest case"
                                                 : "first at",
                          failure.smallestCase},
                         {"", failure.fault.where, failure.fault.what},
                         {"", "gate", std::string(nameOf(failure.fault.gate))}};
  if (!failure.cause.empty()) rows.push_back({"", "likely cause", failure.cause});
  if (!failure.weakestProfile.empty())
    rows.push_back(
        {"", "within", "--profile " + failure.weakestProfile + ", on the failures sampled"});
  if (!failure.replay.empty()) {
    const std::string target = mayReplayUnasked(result.backend) ? "" : ' ' + quoted(result.backend);
    rows.push_back({"", "replay", "ulpine replay " + quoted(failure.replay) + target});
  }
  return fmt::format("\nFAIL  {} {}  {} on {}   {}\n{}", result.op, nameOf(result.type),
                     result.backend, deviceText(result.device), failedShare(result), aligned(rows));
}

std::string remarks(const Report& report) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::string>> backendsOf;
  for (const Result& result : report.results) {
    const auto add = [&](const char* kind, const std::string& text) {
      const auto line = fmt::format("{}  {} {}: {}", kind, result.op, nameOf(result.type), text);
      if (!backendsOf.contains(line)) order.push_back(line);
      addOnce(backendsOf[line], result.backend);
    };
    for (const std::string& restriction : result.restrictions) add("only", restriction);
    if (result.coverage) add("sees", coverageText(result));
    for (const std::string& note : result.notes) add("note", note);
    if (result.repeatable == false) add("note", "the same call can give different bits");
    if (result.roundsOnce && result.verdict() == Verdict::pass)
      add("note", *result.roundsOnce ? "it rounds to 16 bits only once"
                                     : "it rounds to 16 bits between steps, as its profile allows");
    if (result.skippedCases != 0) {
      add("SKIP", fmt::format("{} of {} cases: {}", result.skippedCases,
                              result.skippedCases + result.cases, result.skipReason));
    } else if (result.verdict() == Verdict::skipped) {
      add("SKIP", "no case had a bound tight enough to be evidence");
    }
  }
  std::string text;
  for (const auto& line : order)
    text += fmt::format("{}  [{}]\n", line, fmt::join(backendsOf[line], ", "));
  for (const auto& [what, why, asked] : report.omissions)
    text += fmt::format("NOT RUN  {}: {}\n", what, why);
  return text.empty() ? text : '\n' + text;
}

std::string toText(const Report& report) {
  std::vector<Line> devices;
  std::vector<std::string> models;
  for (const Result& result : report.results) {
    addOnce(devices, {result.backend, deviceText(result.device), "profile " + result.device.profile,
                      fmt::format("oracle {}", nameOf(result.oracle))});
    addOnce(models, result.model);
  }
  std::string text = aligned(devices);
  for (const std::string& model : models) text += table(report, model);
  for (const Result& result : report.results) text += sweepText(result);
  text += remarks(report);
  for (const Result& result : report.results) {
    if (result.failure) text += failureText(result, *result.failure);
  }
  text += closingLine(report);
  // Names come from users and drivers, and must not steer the terminal.
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' && byte != '\n'; }, '?');
  return text;
}

}  // namespace ulpine
