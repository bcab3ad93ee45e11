#include "conformance/targets/adapters/opencl/oclgrind_log.h"

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>
#include <sstream>

#include "conformance/data/errors.h"

namespace ulpine::opencl {
namespace {

using simulator::Event, simulator::Finding;

/// Oclgrind takes about a microsecond for each, so its budget lasts some four times as long.
constexpr double instructionCost = 256;

/// One of the work-items that a report names.
struct Party {
  /// "work-item (3,0,0) of workgroup (1,0,0)"
  std::string name = "a work-item";
  std::string instruction, file;
  long line = 0;

  std::string source() const { return file.empty() ? "" : fmt::format("{}:{}", file, line); }
  std::string doing(const std::string& action) const {
    return fmt::format("{} {}{}", name, action, file.empty() ? "" : " at " + source());
  }
  Event event(const std::string& action) const { return {.action = action, .source = source()}; }
  bool has(const char* text) const { return instruction.find(text) != std::string::npos; }
  bool reads() const { return has("= load ") || has("vload"); }
};

struct Report {
  std::string headline;
  std::vector<Party> parties;

  bool says(const char* words) const { return headline.find(words) != std::string::npos; }
  /// "local memory"
  std::string memory() const {
    for (const char* space :
         {"local memory", "global memory", "private memory", "constant memory"}) {
      if (says(space)) return space;
    }
    return "";
  }
};

/// "(3,0,0)", after `label`; or empty.
std::string tripleAfter(const std::string& line, const std::string& label) {
  const std::size_t start = line.find(label + '(');
  if (start == std::string::npos) return "";
  return line.substr(start + label.size(), line.find(')', start) + 1 - start - label.size());
}

/// `line` is one of the indented ones, without its indent.
void addDetail(Report& report, const std::string& line) {
  const std::string local = tripleAfter(line, "Local"), group = tripleAfter(line, "Group");
  if (!local.empty() || report.parties.empty()) {
    if (!report.parties.empty() && report.parties.back().instruction.empty())
      report.parties.clear();
    report.parties.emplace_back();
  }
  Party& party = report.parties.back();
  if (!local.empty()) {
    party.name = "work-item " + local +
                 (group.empty() || group == "(0,0,0)" ? "" : " of workgroup " + group);
  } else if (line.find("!dbg") != std::string::npos && party.instruction.empty()) {
    party.instruction = line;
  } else if (line.starts_with("At line ") && party.file.empty()) {
    const std::size_t file = line.find(" of ") + 4;
    party.line = std::strtol(&line[8], nullptr, 10);
    party.file =
        std::filesystem::path(line.substr(file, line.size() - 1 - file)).lexically_normal();
  }
}

/// A float's atomic sum starts from a plain load, and a maximum is often tested before it is
/// raised. Neither can change a result.
bool isGuess(const Party& load, const Party& atomic) {
  constexpr long nearby = 16;
  return load.reads() && (atomic.has("_cmpxchg") || atomic.has("_max") || atomic.has("_min")) &&
         load.file == atomic.file && load.line <= atomic.line && atomic.line < load.line + nearby;
}

std::optional<Finding> raceOf(const Report& report) {
  const Party &first = report.parties.front(), &second = report.parties.back();
  if (isGuess(first, second) || isGuess(second, first)) return std::nullopt;
  const auto verb = [](const Party& party) { return party.reads() ? "read" : "write"; };
  const auto action = [&](const Party& party) { return verb(party) + std::string("s"); };
  return Finding{"race",
                 report.memory(),
                 fmt::format("{}: {} while {}", report.memory(), first.doing(action(first)),
                             second.doing(std::string("may still ") + verb(second))),
                 {second.event(action(second)), first.event(action(first))}};
}

std::optional<Finding> findingOf(const Report& report) {
  const Party party = report.parties.empty() ? Party() : report.parties.front();
  const auto finding = [&](const char* kind, const std::string& action,
                           const std::string& rest = "") {
    const std::string memory = report.memory();
    return Finding{kind,
                   memory,
                   (memory.empty() ? "" : memory + ": ") + party.doing(action) + rest,
                   {party.event(action)}};
  };
  if (report.says("data race") && !report.parties.empty()) return raceOf(report);
  if (report.says("divergence"))
    return finding("divergent-barrier", "reaches the barrier", ", and others do not");
  if (report.says("not aligned") || report.says("Unaligned"))
    return finding("alignment", "goes through a pointer", " that is not aligned for its type");
  if (report.says("Invalid read") || report.says("Invalid write") || report.says("array size")) {
    const bool reads = report.says("array size") ? party.reads() : report.says("Invalid read");
    return finding(reads ? "stray-read" : "stray-write", reads ? "reads" : "writes",
                   report.says("array size") ? ", outside an array" : ", outside its bounds");
  }
  // A copy within local memory stays undefined, and is reported when it matters.
  if (report.says("Uninitialized value written to local")) return std::nullopt;
  if (report.says("Uninitialized value"))
    return finding("undefined-value", "writes an undefined value");
  if (report.says("Controlflow"))
    return finding("undefined-value", "branches on an undefined value");
  if (report.says("ninitialized")) return finding("undefined-value", "uses an undefined address");
  throw Unavailable("Oclgrind cannot run the kernel: " + report.headline);
}

}  // namespace

simulator::Observations readOclgrindLog(const std::string& log) {
  simulator::Observations seen;
  std::vector<Report> reports;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with("Instructions executed")) continue;
    if (line[0] == ' ') {
      seen.cost += instructionCost * std::strtod(line.c_str(), nullptr);
    } else if (line[0] == '\t') {
      if (!reports.empty()) addDetail(reports.back(), line.substr(line.find_last_of('\t') + 1));
    } else if (!reports.empty() && reports.back().says("FATAL") && reports.back().parties.empty()) {
      reports.back().headline = "FATAL: " + line;
    } else {
      reports.push_back({line});
    }
  }
  // What a race or a stray access has read is often undefined too, and that is reported first.
  std::ranges::stable_partition(reports,
                                [](const Report& one) { return !one.says("ninitialized"); });
  for (const Report& report : reports) {
    seen.finding = findingOf(report);
    if (seen.finding) break;
  }
  return seen;
}

}  // namespace ulpine::opencl
