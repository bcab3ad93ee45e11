#include "tools/bench/track.h"

#include <fmt/core.h>
#include <malloc.h>
#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/targets/devices/backend_device.h"
#include "conformance/targets/worker/footprint.h"
#include "kernels/cpu/cpu.h"
#include "reference/threads/threads.h"

namespace ulpine::bench {
namespace {

bool agree(const Tensor& output, const std::vector<double>& expected, double tolerance) {
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  return std::ranges::equal(output.values(), expected, [=](double a, double b) {
    return std::abs(a - b) <= tolerance * largest;
  });
}

/// The most memory that the process has held since `forgetPeakMemory`, in bytes.
double peakMemory() {
  const std::string status = readFile("/proc/self/status"), key = "VmHWM:";
  const std::size_t at = status.find(key);
  if (at == std::string::npos) throw Unavailable("this system does not tell a process's memory");
  return 1024 * std::stod(status.substr(at + key.size()));
}

void forgetPeakMemory() {
  malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) {
    throw Unavailable("this system cannot reset a process's peak memory");
  }
}

struct Cost {
  double work, seconds, bytes;
};

Cost costOf(const std::function<SizedJob(std::size_t)>& make, std::size_t size) {
  forgetPeakMemory();
  const double before = peakMemory();
  const SizedJob job = make(size);
  const double first = bestSeconds(job.run, {.calls = 1});
  const double bytes = peakMemory() - before;
  return {job.work, std::min(first, bestSeconds(job.run, {.calls = 1, .seconds = 0.5})), bytes};
}

}  // namespace

Track::Track(const Options& options)
    : options_(options),
      report_{.threads = reference::threadCount(), .rounds = options.rounds},
      libraries_(options, report_.threads),
      cpu_(openDevice(*kernels::cpuBackend(), "", report_.threads)) {
  report_.device = cpu_->info().name;
}

void Track::hold(const std::string& name, const Race& race) {
  race_ = name;
  try {
    race.run(*this);
  } catch (const Unavailable& error) {
    report_.absences[name] = error.what();
  }
}

std::optional<Contender> Track::enter(const Peer& peer) {
  if (std::ranges::count(options_.without, peer.library) > 0) return {};
  if (report_.absences.contains(peer.name)) return {};
  try {
    Contender contender = peer.enter(libraries_);
    report_.versions = libraries_.versions;
    return contender;
  } catch (const Unavailable& error) {
    report_.absences[peer.name] = error.what();
    return {};
  }
}

void Track::race(const Heat& heat, const Expectation& expected, const Job& ours,
                 const std::vector<Peer>& peers, Turn turn) {
  std::vector<Contender> contenders{contenderOf(ours)};
  std::vector<Timing> timings{{"ours", INFINITY}};
  const Tensor ourAnswer = contenders[0].answer();
  const std::vector<double> values = expected.values.value_or(ourAnswer).values();
  const auto check = [&](const std::string& name, const Tensor& answer) {
    if (agree(answer, values, expected.tolerance)) return;
    throw KernelFault(
        fmt::format("{} at {}: {} and the reference disagree", race_, heat.shape, name));
  };
  check("ours", ourAnswer);
  for (const Peer& peer : peers) {
    const std::optional<Contender> contender = enter(peer);
    if (!contender) continue;
    check(peer.name, contender->answer());
    contenders.push_back(*contender);
    timings.push_back({peer.name, INFINITY});
  }

  for (unsigned round = 0; round < options_.rounds; ++round) {
    for (const Demand& demand : heat.demands) {
      double& best = report_.limits[demand.limit];
      best = std::max(best, limits_.measure(demand.limit));
    }
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      timings[i].seconds = std::min(timings[i].seconds, contenders[i].takeTurn(turn));
    }
  }
  Result result{race_, heat, timings[0].seconds, {timings.begin() + 1, timings.end()}};
  std::ranges::sort(result.peers, {}, &Timing::seconds);
  report_.results.push_back(result);
}

void Track::runOnce(const std::string& what, Budget budget, const std::function<void()>& command,
                    const std::vector<Peer>& peers) {
  constexpr Turn ours{.calls = 1, .seconds = 2}, theirs{.calls = 1, .seconds = 1};
  Run run{race_, what, budget};
  std::vector<Contender> contenders;
  for (const Peer& peer : peers) {
    const std::optional<Contender> contender = enter(peer);
    if (!contender) continue;
    contenders.push_back(*contender);
    run.peers.push_back({peer.name, contender->takeTurn(theirs)});
  }
  malloc_trim(0);
  const double before = budget.countsGrowth ? memoryWithWorkers() : 0;
  {
    const std::jthread sampler([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
        run.bytes = std::max(run.bytes, memoryWithWorkers() - before);
      }
    });
    run.seconds = bestSeconds(command, ours);
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    run.peers[i].seconds = std::min(run.peers[i].seconds, contenders[i].takeTurn(theirs));
  }
  std::ranges::sort(run.peers, {}, &Timing::seconds);
  report_.runs.push_back(run);
}

void Track::scale(const std::string& sizeName, std::size_t usual,
                  const std::function<SizedJob(std::size_t)>& make) {
  if (!options_.scaling) return;
  const Cost small = costOf(make, usual), large = costOf(make, 10 * usual);
  report_.growths.push_back({race_, fmt::format("{}={} to {}", sizeName, usual, 10 * usual),
                             large.work / small.work, large.seconds / small.seconds,
                             large.bytes / small.bytes, large.bytes});
}

}  // namespace ulpine::bench
