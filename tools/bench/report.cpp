#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tools/bench/bench.h"

namespace ulpine::bench {
namespace {

struct LimitNames {
  const char *key, *label, *unit;
};

LimitNames namesOf(Limit limit) {
  constexpr LimitNames names[] = {{"f32_fused", "f32 fused peak", "GFLOP/s"},
                                  {"f64_fused", "f64 fused peak", "GFLOP/s"},
                                  {"f64_unfused", "f64 unfused peak", "GFLOP/s"},
                                  {"memory", "memory bandwidth", "GB/s"}};
  return names[int(limit)];
}

double shareOf(const Report& report, const Result& result, const Demand& demand) {
  return demand.amount / result.seconds / report.limits.at(demand.limit);
}

/// A larger job leaves the caches that a smaller one fits, which costs up to about this much.
constexpr double cacheAllowance = 1.25;

bool keepsPace(const Growth& growth) {
  return growth.time <= cacheAllowance * growth.work &&
         growth.memory <= cacheAllowance * growth.work;
}

std::string verdict(double value, double target, const std::string& shown) {
  return target > 0 ? fmt::format("  (target {}: {})", shown, value >= target ? "met" : "missed")
                    : "";
}

std::string describe(const Report& report, const Result& result) {
  const Heat& heat = result.heat;
  const auto line = [&](const std::string& name, double seconds) {
    return fmt::format("  {:<16}{:9.1f}", name, heat.work.amount / seconds);
  };
  std::string text = fmt::format("\n{}, {}, in {}\n{}", result.race, heat.shape, heat.work.unit,
                                 line("ours", result.seconds));
  for (const Demand& demand : heat.demands) {
    const double share = shareOf(report, result, demand);
    text += fmt::format("  {:.0f}% of {}{}", 100 * share, namesOf(demand.limit).label,
                        verdict(share, demand.target, fmt::format("{:.0f}%", 100 * demand.target)));
  }
  text += result.peers.empty() ? "\n  no peer ran\n" : "\n";
  for (const Timing& peer : result.peers) {
    const double ratio = peer.seconds / result.seconds;
    const double target = &peer == &result.peers.front() ? heat.target : 0;
    text += fmt::format("{}  ours is {:.2f}x{}\n", line(peer.name, peer.seconds), ratio,
                        verdict(ratio, target, fmt::format("{}x", target)));
  }
  return text;
}

std::string describe(const Run& run) {
  const auto within = [](double value, double most, const char* unit) {
    return most > 0
               ? fmt::format("  (at most {}{}: {})", most, unit, value <= most ? "met" : "missed")
               : "";
  };
  const Budget& budget = run.budget;
  std::string text =
      fmt::format("\n{}, {}\n  {:<16}{:9.2f} s{}  {:.2f} GB{}\n", run.race, run.what, "ours",
                  run.seconds, within(run.seconds, budget.seconds, " s"), run.bytes / 1e9,
                  within(run.bytes / 1e9, budget.bytes / 1e9, " GB"));
  if (budget.timesPeer > 0 && run.peers.empty()) text += "  no peer ran\n";
  for (const Timing& peer : run.peers) {
    const double times = run.seconds / peer.seconds;
    text += fmt::format("  {:<16}{:9.2f} s  ours takes {:.2f}x{}\n", peer.name, peer.seconds, times,
                        within(times, &peer == &run.peers.front() ? budget.timesPeer : 0, "x"));
  }
  return text;
}

std::string describe(const std::vector<Growth>& growths) {
  if (growths.empty()) return "";
  std::string text = fmt::format("\n{:<42}    work    time  memory\n", "at ten times the size");
  for (const Growth& growth : growths) {
    text += fmt::format("  {:<16}{:<24}{:7.1f}x{:7.1f}x{:7.1f}x {:6.0f} MB{}\n", growth.race,
                        growth.sizes, growth.work, growth.time, growth.memory, growth.bytes / 1e6,
                        keepsPace(growth) ? "" : "  grows faster than the work");
  }
  return text;
}

using Json = nlohmann::ordered_json;

Json targetOrNull(double target) { return target > 0 ? Json(target) : Json(); }

Json jsonOf(const Report& report, const Result& result) {
  const Heat& heat = result.heat;
  Json peers = Json::array(), shares = Json::object();
  for (const auto& [name, seconds] : result.peers) {
    peers.push_back({{"name", name},
                     {"speed", heat.work.amount / seconds},
                     {"ratio", seconds / result.seconds}});
  }
  for (const Demand& demand : heat.demands) {
    shares[namesOf(demand.limit).key] = {{"share", shareOf(report, result, demand)},
                                         {"target", targetOrNull(demand.target)}};
  }
  return {{"race", result.race},
          {"shape", heat.shape},
          {"unit", heat.work.unit},
          {"speed", heat.work.amount / result.seconds},
          {"seconds", result.seconds},
          {"target", targetOrNull(heat.target)},
          {"peers", peers},
          {"shares", shares}};
}

Json jsonOf(const Run& run) {
  Json peers = Json::array();
  for (const auto& [name, seconds] : run.peers)
    peers.push_back({{"name", name}, {"seconds", seconds}});
  return {{"race", run.race},
          {"what", run.what},
          {"seconds", run.seconds},
          {"bytes", run.bytes},
          {"peers", peers},
          {"most_seconds", targetOrNull(run.budget.seconds)},
          {"most_times_peer", targetOrNull(run.budget.timesPeer)},
          {"most_bytes", targetOrNull(run.budget.bytes)}};
}

}  // namespace

std::string toText(const Report& report) {
  std::string text = fmt::format("{:<18}{}\n{:<18}{} on each side\n", "ours", report.device,
                                 "threads", report.threads);
  for (const auto& [name, version] : report.versions) {
    text += fmt::format("{:<18}{}\n", name, version);
  }
  for (const auto& [limit, rate] : report.limits) {
    text += fmt::format("{:<18}{:.1f} {}\n", namesOf(limit).label, rate / 1e9, namesOf(limit).unit);
  }
  for (const Result& result : report.results) text += describe(report, result);
  for (const Run& run : report.runs) text += describe(run);
  text += describe(report.growths);
  if (!report.absences.empty()) text += "\nnot run\n";
  for (const auto& [name, why] : report.absences) text += fmt::format("  {:<16}{}\n", name, why);
  return text;
}

std::string toJson(const Report& report) {
  Json limits = Json::object(), results = Json::array(), runs = Json::array(),
       scaling = Json::array();
  for (const auto& [limit, rate] : report.limits) limits[namesOf(limit).key] = rate / 1e9;
  for (const Result& result : report.results) results.push_back(jsonOf(report, result));
  for (const Run& run : report.runs) runs.push_back(jsonOf(run));
  for (const Growth& growth : report.growths) {
    scaling.push_back({{"race", growth.race},
                       {"sizes", growth.sizes},
                       {"work", growth.work},
                       {"time", growth.time},
                       {"memory", growth.memory},
                       {"bytes", growth.bytes},
                       {"keeps_pace", keepsPace(growth)}});
  }
  const Json whole{{"format", 1},
                   {"device", report.device},
                   {"threads", report.threads},
                   {"rounds", report.rounds},
                   {"peers", report.versions},
                   {"not_run", report.absences},
                   {"limits", limits},
                   {"results", results},
                   {"runs", runs},
                   {"scaling", scaling}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ulpine::bench
