#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tools/bench/bench.h"

namespace ulpine::bench {

std::string toText(const Report& report) {
  std::string text = fmt::format(
      "ours     {}\n"
      "peer     {}, {} kernels\n"
      "threads  {} on each side\n"
      "peaks    f32 fused {:.1f}, f64 fused {:.1f}, f64 unfused {:.1f}\n"
      "Speeds are in GFLOP/s, each of the best call.\n",
      report.device, report.peerVersion, report.peerCore, report.threads, report.peaks.fusedF32,
      report.peaks.fusedF64, report.peaks.unfusedF64);
  std::string_view work;
  for (const Comparison& row : report.comparisons) {
    if (row.work != work) {
      work = row.work;
      text +=
          fmt::format("\n{:<30}   ours  of peak {:>7}  of peak   ratio  target\n", work, row.peer);
    }
    const std::string shape = fmt::format("m={} k={} n={}", row.shape.m, row.shape.k, row.shape.n);
    text += fmt::format("  {:<28} {:6.1f} {:7.0f}% {:7.1f} {:7.0f}% {:7.2f} {:7.2f}{}\n", shape,
                        row.speed, 100 * row.speed / row.peak, row.peerSpeed,
                        100 * row.peerSpeed / row.peerPeak, row.ratio(), row.target,
                        row.ratio() >= row.target ? "" : "  missed");
  }
  return text;
}

std::string toJson(const Report& report) {
  using Json = nlohmann::ordered_json;
  Json results = Json::array();
  for (const Comparison& row : report.comparisons) {
    results.push_back({{"work", row.work},
                       {"m", row.shape.m},
                       {"k", row.shape.k},
                       {"n", row.shape.n},
                       {"gflops", row.speed},
                       {"of_peak", row.speed / row.peak},
                       {"peer", row.peer},
                       {"peer_gflops", row.peerSpeed},
                       {"peer_of_peak", row.peerSpeed / row.peerPeak},
                       {"ratio", row.ratio()},
                       {"target", row.target}});
  }
  const Json peaks{{"f32_fused", report.peaks.fusedF32},
                   {"f64_fused", report.peaks.fusedF64},
                   {"f64_unfused", report.peaks.unfusedF64}};
  const Json whole{{"format", 1},
                   {"device", report.device},
                   {"peer", {{"version", report.peerVersion}, {"core", report.peerCore}}},
                   {"threads", report.threads},
                   {"rounds", report.rounds},
                   {"peak_gflops", peaks},
                   {"results", results}};
  return whole.dump(2) + "\n";
}

}  // namespace ulpine::bench
