#include "tools/bench/bench.h"

#include <algorithm>
#include <atomic>
#include <list>

#include "conformance/devices/backend_device.h"
#include "kernels/cpu/cpu.h"
#include "reference/threads/threads.h"
#include "tools/bench/peaks.h"
#include "tools/bench/product_race.h"

namespace ulpine::bench {
namespace {

/// A block of GPT-2 124M on 128 tokens: a projection, the three of attention together, the MLP.
constexpr Shape shapes[] = {{128, 768, 768}, {128, 768, 2304}, {128, 768, 3072}, {128, 3072, 768}};

Contender peakOf(Arithmetic arithmetic, std::size_t threads) {
  return Contender([=] {
    std::atomic<double> operations = 0;
    reference::parallelFor(threads, [&](std::size_t) { operations += saturate(arithmetic); });
    return operations.load();
  });
}

}  // namespace

Report measure(const Options& options) {
  const reference::ThreadLimit limit(options.threads);
  const std::size_t threads = reference::threadCount();
  const OpenBlas peer(options.openBlas, threads);
  const std::unique_ptr<Device> device = openDevice(*kernels::cpuBackend(), "", threads);

  std::list<ProductRace> races;
  for (const Shape shape : shapes) races.emplace_back(shape, *device, peer);
  Contender peaks[] = {peakOf(Arithmetic::fusedF32, threads), peakOf(Arithmetic::fusedF64, threads),
                       peakOf(Arithmetic::unfusedF64, threads)};
  for (unsigned round = 0; round < options.rounds; ++round) {
    for (Contender& peak : peaks) peak.takeTurn(OpenBlas::settlingTime);
    for (ProductRace& race : races) race.runRound();
  }

  Report report{
      device->info().name, peer.version,
      peer.core,           threads,
      options.rounds,      {peaks[0].bestSpeed(), peaks[1].bestSpeed(), peaks[2].bestSpeed()}};
  for (const ProductRace& race : races) {
    std::ranges::copy(race.comparisons(report.peaks), std::back_inserter(report.comparisons));
  }
  std::stable_sort(report.comparisons.begin(), report.comparisons.end(),
                   [](const Comparison& a, const Comparison& b) { return a.work < b.work; });
  return report;
}

}  // namespace ulpine::bench
